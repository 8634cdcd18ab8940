#include "drivers/cuda/backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "drivers/cuda/context.h"
#include "drivers/cuda/graph.h"
#include "drivers/cuda/memory.h"
#include "drivers/cuda/program.h"
#include "drivers/cuda/queue.h"
#include "galvan/error.h"

namespace galvan::driver::cuda {
namespace {

// The generations whose instructions the code generator tells apart. PTX for one runs on every later GPU.
constexpr std::array generations = {90, 80, 70};
constexpr std::uint32_t max_block_depth = 64;

void require(const Api& api, Result result) {
  if (result == Result::success) return;
  throw Error(ErrorKind::device_unavailable, "the NVIDIA driver failed: " + describe(api, result));
}

// As nvidia-smi prints it.
std::string format_uuid(std::span<const std::uint8_t> bytes) {
  const auto part = [&](std::size_t offset, std::size_t size) {
    return fmt::format("{:02x}", fmt::join(bytes.subspan(offset, size), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

int attribute(const Api& api, int device, DeviceAttribute name) {
  int value = 0;
  require(api, api.device_get_attribute(&value, name, device));
  return value;
}

DeviceInfo describe_device(const Api& api, int device, int capability) {
  std::array<char, 256> name{};
  std::array<std::uint8_t, 16> uuid{};
  std::size_t memory = 0;
  require(api, api.device_get_name(name.data(), name.size() - 1, device));
  require(api, api.device_get_uuid(uuid.data(), device));
  require(api, api.device_total_mem(&memory, device));
  return {.name = name.data(),
          .architecture = fmt::format("sm_{}", capability),
          .stable_id = format_uuid(uuid),
          // The rest is left to contexts, code and the threads' private memory.
          .recommended_working_set = memory / 10 * 9,
          .max_buffer_bytes = memory};
}

bool has_full_simdgroups(const Geometry& geometry) {
  if (geometry.group_size[0] % simdgroup_width == 0 && geometry.threads[0] % simdgroup_width == 0)
    return true;
  // Each bit of `corner` says whether the group is the last one of an axis.
  for (unsigned corner = 0; corner < 8; ++corner) {
    std::uint32_t threads = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const std::uint32_t first = (corner >> axis & 1) != 0 ? geometry.groups[axis] - 1 : 0;
      const std::uint32_t size = geometry.group_size[axis];
      threads *= std::min(size, geometry.threads[axis] - first * size);
    }
    if (threads % simdgroup_width != 0) return false;
  }
  return true;
}

class Gpu final : public CodeDevice {
 public:
  Gpu(const Api& api, int device, std::uint32_t index) {
    const int capability = attribute(api, device, DeviceAttribute::capability_major) * 10 +
                           attribute(api, device, DeviceAttribute::capability_minor);
    info_ = describe_device(api, device, capability);
    const auto generation = std::ranges::find_if(generations, [&](int first) { return capability >= first; });
    if (generation == generations.end()) {
      throw Error(ErrorKind::device_unavailable,
                  fmt::format("{} is {}; sm_70 or later is needed", info_.name, info_.architecture));
    }
    target_ = {Architecture::ptx, fmt::format("sm_{}", *generation)};
    const int resident_threads = attribute(api, device, DeviceAttribute::multiprocessors) *
                                 attribute(api, device, DeviceAttribute::threads_per_multiprocessor);
    context_ = std::make_shared<Context>(api, device, fmt::format("CUDA:{}", index), resident_threads);
  }

  const DeviceInfo& info() const override { return info_; }
  Target target() const override { return target_; }

  LaunchFacts useful_facts(const CompiledKernel& kernel, const Geometry& geometry,
                           LaunchFacts facts) const override {
    // What a kernel cannot tell apart needs no variant of its own.
    facts.full_simdgroups = !kernel.observes_simdgroups || has_full_simdgroups(geometry);
    facts.lanes_in_one_row |= !kernel.observes_simdgroups;
    facts.small_buffers = false;
    if (geometry.group_size[2] > max_block_depth) facts.lanes_in_one_row = facts.whole_groups = false;
    return facts;
  }

  std::unique_ptr<Memory> allocate(std::size_t size, bool host_visible) override {
    return allocate_memory(context_, size, host_visible);
  }
  std::unique_ptr<Program> load(const CompiledKernel& kernel, LaunchFacts facts) override {
    return std::make_unique<PtxProgram>(context_, kernel, facts);
  }
  std::unique_ptr<Queue> create_queue() override { return create_stream(context_); }
  std::unique_ptr<Sequence> prepare(std::span<const Command> commands) override {
    return std::make_unique<Graph>(context_, commands);
  }
  std::unique_ptr<Memory> wrap(void* address) override {
    return wrap_memory(context_, reinterpret_cast<Address>(address));
  }
  std::unique_ptr<Queue> adopt_cuda_stream(void* stream) override {
    return adopt_stream(context_, static_cast<StreamHandle>(stream));
  }

 private:
  DeviceInfo info_;
  Target target_;
  SharedContext context_;
};

class CudaBackend final : public Backend {
 public:
  std::uint32_t device_count() override {
    const Api& api = open_api();
    int count = 0;
    require(api, api.device_get_count(&count));
    return count;
  }

  std::unique_ptr<Device> open(std::uint32_t index) override {
    const Api& api = open_api();
    int device = 0;
    require(api, api.device_get(&device, static_cast<int>(index)));
    return std::make_unique<Gpu>(api, device, index);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace galvan::driver::cuda
