#include "drivers/cuda/backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "drivers/cuda/context.h"
#include "drivers/cuda/graph.h"
#include "drivers/cuda/program.h"
#include "drivers/gpu/device.h"
#include "galvan/error.h"

namespace galvan::driver::cuda {
namespace {

// The generations whose instructions the code generator tells apart. PTX for one runs on every later GPU.
constexpr std::array generations = {90, 80, 70};

void require(const Api& api, Result result) {
  if (result == Result::success) return;
  throw Error(ErrorKind::device_unavailable, "the NVIDIA driver failed: " + api.describe(result));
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
          .recommended_working_set = gpu::recommended_working_set(memory),
          .max_buffer_bytes = memory};
}

// Two groups share a multiprocessor, and the driver keeps some memory for each.
TileLimits tile_limits_of(const Api& api, int device) {
  constexpr std::uint32_t reserved_bytes = 1024;
  const std::uint32_t multiprocessors = attribute(api, device, DeviceAttribute::multiprocessors);
  const std::uint32_t bytes = attribute(api, device, DeviceAttribute::shared_memory_per_multiprocessor);
  return {.fewest_groups = multiprocessors / 4,
          .busy_groups = multiprocessors,
          .threadgroup_bytes = bytes / 2 - reserved_bytes};
}

// The driver's compiler is a library of its own, which containers often lack, and it can be switched off.
void require_compiler(const Context& context) {
  constexpr const char* empty_kernel =
      ".version 7.8\n.target sm_70\n.address_size 64\n.visible .entry empty() { ret; }\n";
  const auto cuda = context.enter_cuda();
  ModuleHandle module = nullptr;
  const Result result = cuda->module_load_data_ex(&module, empty_kernel, 0, nullptr, nullptr);
  if (result != Result::success) {
    throw Error(ErrorKind::device_unavailable,
                "the NVIDIA driver cannot compile PTX: " + cuda->describe(result));
  }
  cuda->module_unload(module);
}

class Gpu final : public gpu::StreamDevice {
 public:
  Gpu(DeviceInfo info, Target target, SharedContext context, TileLimits tile_limits)
      : StreamDevice(std::move(info), std::move(target), context),
        context_(std::move(context)),
        tile_limits_(tile_limits) {}

  std::optional<TileLimits> tile_limits() const override { return tile_limits_; }
  std::unique_ptr<Program> load(const CompiledKernel& kernel, const LaunchFacts& facts) override {
    return std::make_unique<PtxProgram>(context_, kernel, facts);
  }
  std::unique_ptr<Sequence> prepare(std::span<const Command> commands) override {
    return std::make_unique<Graph>(context_, commands, reports());
  }

 private:
  SharedContext context_;
  TileLimits tile_limits_;
};

std::unique_ptr<Device> open_gpu(const Api& api, int device, std::uint32_t index) {
  const int capability = attribute(api, device, DeviceAttribute::capability_major) * 10 +
                         attribute(api, device, DeviceAttribute::capability_minor);
  DeviceInfo info = describe_device(api, device, capability);
  const auto generation = std::ranges::find_if(generations, [&](int first) { return capability >= first; });
  if (generation == generations.end()) {
    throw Error(ErrorKind::device_unavailable,
                fmt::format("{} is {}; sm_70 or later is needed", info.name, info.architecture));
  }
  const int resident_threads = attribute(api, device, DeviceAttribute::multiprocessors) *
                               attribute(api, device, DeviceAttribute::threads_per_multiprocessor);
  auto context =
      std::make_shared<Context>(api, device, fmt::format("CUDA:{}", index), capability, resident_threads);
  require_compiler(*context);
  return std::make_unique<Gpu>(std::move(info), Target{Architecture::ptx, fmt::format("sm_{}", *generation)},
                               std::move(context), tile_limits_of(api, device));
}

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
    return open_gpu(api, device, index);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace galvan::driver::cuda
