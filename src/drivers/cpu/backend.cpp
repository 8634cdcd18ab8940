#include "drivers/cpu/backend.h"

#include <algorithm>
#include <bit>

#include "drivers/cpu/host.h"
#include "drivers/cpu/memory.h"
#include "drivers/cpu/program.h"
#include "drivers/cpu/queue.h"
#include "drivers/cpu/thread_pool.h"

namespace galvan::driver::cpu {
namespace {

DeviceInfo describe(const std::string& processor) {
  const std::uint64_t memory = physical_memory_bytes();
  return {.name = processor_brand(),
          .architecture = processor.empty() ? host_processor() : processor,
          .stable_id = "cpu",
          .recommended_working_set = memory / 4 * 3,
          .max_buffer_bytes = memory};
}

bool has_narrow_rows(const Geometry& geometry) {
  const auto [width, height, depth] = geometry.group_size;
  return std::has_single_bit(width) && width < simdgroup_width && geometry.threads[0] % width == 0 &&
         depth == 1;
}

class Processor final : public CodeDevice {
 public:
  const DeviceInfo& info() const override { return info_; }
  Target target() const override { return {Architecture::cpu, processor_}; }

  LaunchFacts useful_facts(const CompiledKernel& kernel, const Geometry& geometry,
                           const LaunchFacts& facts) const override {
    // From this width on, contiguous loads gain more than the idle lanes at the end of each row lose.
    constexpr std::uint32_t wide_row = 16;
    const auto [width, height, depth] = geometry.group_size;
    const bool rows_are_wide = std::min(width, geometry.threads[0]) >= wide_row;
    LaunchFacts useful{.distinct_buffers = facts.distinct_buffers, .small_buffers = facts.small_buffers};
    // Where buffers overlap, only these are known to keep their values.
    if (!facts.distinct_buffers) useful.inline_arguments = facts.inline_arguments;
    if (!facts.lanes_in_one_row && has_narrow_rows(geometry)) {
      useful.narrow_row = width;
    } else {
      useful.lanes_in_one_row = facts.lanes_in_one_row || (rows_are_wide && !kernel.observes_simdgroups);
    }
    useful.full_simdgroups = useful.lanes_in_one_row
                                 ? width % simdgroup_width == 0 && geometry.threads[0] % simdgroup_width == 0
                                 : facts.whole_groups && width * height * depth % simdgroup_width == 0;
    return useful;
  }

  std::optional<TileLimits> tile_limits() const override {
    // Each thread needs several groups, for all to end at about the same time.
    return TileLimits{.fewest_groups = 128,
                      .busy_groups = 4 * ThreadPool::instance().size(),
                      .threadgroup_bytes = max_threadgroup_bytes};
  }

  std::unique_ptr<Memory> allocate(std::size_t size, bool /*host_visible*/) override {
    return std::make_unique<HostMemory>(size);
  }
  std::unique_ptr<Program> load(const CompiledKernel& kernel, const LaunchFacts& facts) override {
    return std::make_unique<NativeProgram>(kernel, facts);
  }
  std::unique_ptr<Queue> create_queue() override { return make_queue(); }
  std::unique_ptr<Sequence> prepare(std::span<const Command> commands) override {
    return make_sequence(commands);
  }
  std::unique_ptr<Memory> wrap(void* address) override {
    return std::make_unique<HostMemory>(static_cast<std::byte*>(address));
  }

 private:
  std::string processor_ = requested_processor();
  DeviceInfo info_ = describe(processor_);
};

class ProcessorBackend final : public Backend {
 public:
  std::uint32_t device_count() override { return 1; }
  std::unique_ptr<Device> open(std::uint32_t /*index*/) override { return std::make_unique<Processor>(); }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<ProcessorBackend>();
}

}  // namespace galvan::driver::cpu
