#include "drivers/webgpu/backend.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "drivers/webgpu/adapter.h"
#include "drivers/webgpu/memory.h"
#include "drivers/webgpu/queue.h"

namespace galvan::driver::webgpu {
namespace {

constexpr const char* multiply_add_code = R"(
@group(0) @binding(0) var<uniform> operands: vec4f;
@group(0) @binding(1) var<storage, read_write> result: f32;

@compute @workgroup_size(1)
fn galvan_kernel() { result = fma(operands.x, operands.y, operands.z); })";

class Gpu final : public CodeDevice {
 public:
  Gpu() : adapter_(best_adapter()), context_(adapter_) {}

  const DeviceInfo& info() const override { return adapter_.info; }

  Target target() const override {
    const std::scoped_lock lock(probe_mutex_);
    if (!fuses_multiply_add_) fuses_multiply_add_ = probe_multiply_add();
    const Limits& limits = adapter_.limits;
    return {.architecture = Architecture::wgsl,
            .adapter = {.subgroups_of_32 = adapter_.has_subgroups_of_32,
                        .fuses_multiply_add = *fuses_multiply_add_,
                        .max_threads = std::min(limits.max_workgroup_threads, limits.max_workgroup_width),
                        .max_workgroup_bytes = limits.max_workgroup_bytes,
                        .max_storage_buffers = limits.max_storage_buffers}};
  }

  LaunchFacts useful_facts(const CompiledKernel& /*kernel*/, const Geometry& /*geometry*/,
                           LaunchFacts facts) const override {
    return {.whole_groups = facts.whole_groups,
            .aligned_buffers = facts.aligned_buffers,
            .inline_arguments = facts.inline_arguments};
  }

  std::unique_ptr<Memory> allocate(std::size_t size, bool host_visible) override {
    return std::make_unique<GpuMemory>(context_, transfers_, size, host_visible);
  }
  std::unique_ptr<Program> load(const CompiledKernel& kernel, LaunchFacts facts) override {
    return std::make_unique<WgslProgram>(kernel, facts);
  }
  std::unique_ptr<Queue> create_queue() override {
    return make_queue(stream_, transfers_, adapter_.has_timestamps ? &clock_ : nullptr);
  }

 private:
  // The product has a bit that is lost if it is rounded before the sum.
  bool probe_multiply_add() const {
    constexpr std::array<float, 4> operands = {1 + 0x1p-12F, 1 + 0x1p-12F, -1};
    float result = 0;
    const GpuBuffer buffer =
        stream_.context().create_buffer(sizeof result, usage::storage | usage::copy_source);
    stream_.dispatch(Shader(multiply_add_code, {BindingAccess::read_write}),
                     std::as_bytes(std::span(operands)), std::array{buffer.view()}, {1, 1, 1});
    transfers_.read(buffer.view(), 0, std::as_writable_bytes(std::span(&result, 1)));
    return result == 0x1p-11F + 0x1p-24F;
  }

  const Adapter adapter_;
  Context context_;
  mutable Stream stream_{context_};
  mutable Transfers transfers_{stream_};
  Clock clock_{stream_, transfers_};
  mutable std::mutex probe_mutex_;
  mutable std::optional<bool> fuses_multiply_add_;
};

class WebGpuBackend final : public Backend {
 public:
  bool may_have_hardware() const override { return system_shows_a_gpu(); }
  // The id has no index: it stands for the best adapter.
  std::uint32_t device_count() override { return 1; }
  std::unique_ptr<Device> open(std::uint32_t /*index*/) override { return std::make_unique<Gpu>(); }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<WebGpuBackend>();
}

}  // namespace galvan::driver::webgpu
