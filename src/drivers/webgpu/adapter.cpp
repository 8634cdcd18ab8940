#include "drivers/webgpu/adapter.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "galvan/error.h"

namespace galvan::driver::webgpu {
namespace {

constexpr std::uint32_t nvidia = 0x10DE;
constexpr std::uint32_t apple = 0x106B;
// WebGPU does not tell how much memory an adapter has.
constexpr std::uint64_t assumed_memory = std::uint64_t{2} << 30;

Adapter describe(AdapterHandle handle) {
  Adapter adapter{.handle = {handle, api().release_adapter}};
  AdapterInfo info;
  api().get_info(handle, &info);
  api().get_limits(handle, &adapter.limits);
  // A kernel may reach all of an allocation, so that is what gets bound.
  const std::uint64_t largest = std::min(
      {adapter.limits.max_buffer_bytes, adapter.limits.max_storage_binding_bytes, small_buffer_limit});
  adapter.type = info.type;
  adapter.info = {.name = std::string(info.device.view()),
                  .architecture = info.backend == BackendType::metal ? "metal" : "vulkan",
                  .stable_id = fmt::format("WebGPU-{:04x}-{:04x}", info.vendor_id, info.device_id),
                  .recommended_working_set = assumed_memory,
                  .max_buffer_bytes = largest / 16 * 16,
                  .is_software = info.type == AdapterType::cpu,
                  .needs_self_test = info.vendor_id != nvidia};
  const auto has = [&](Feature feature) { return api().has_feature(handle, feature) != 0; };
  adapter.has_timestamps = has(Feature::timestamps);
  // The C API does not give the width. On AMD's and Intel's GPUs it also varies from shader to shader.
  adapter.has_subgroups_of_32 = has(Feature::subgroups) && has(Feature::subgroup_barriers) &&
                                (info.vendor_id == nvidia || info.vendor_id == apple);
  api().free_info(info);
  return adapter;
}

}  // namespace

Adapter best_adapter() {
  // wgpu's OpenGL back end is left out: it is slow to start, and lacks what kernels need.
  const InstanceExtras extras{.backends = vulkan_backend | metal_backend, .flags = discard_labels};
  const InstanceDescriptor descriptor{.next = &extras.chain};
  const Owned<InstanceHandle> instance(api().create_instance(&descriptor), api().release_instance);

  std::vector<AdapterHandle> handles(api().enumerate_adapters(instance.get(), nullptr, nullptr));
  if (handles.empty()) {
    throw Error(
        ErrorKind::device_unavailable,
        "wgpu-native found no adapter; it needs the Vulkan loader (libvulkan.so.1) and a Vulkan driver");
  }
  handles.resize(api().enumerate_adapters(instance.get(), nullptr, handles.data()));
  std::vector<Adapter> adapters;
  std::ranges::transform(handles, std::back_inserter(adapters), describe);
  return std::move(*std::ranges::min_element(adapters, {}, [](const Adapter& adapter) {
    return std::pair(adapter.info.is_software, adapter.type);
  }));
}

bool system_shows_a_gpu() {
#ifdef __linux__
  std::error_code ignored;
  for (const auto& node : std::filesystem::directory_iterator("/dev/dri", ignored)) {
    if (node.path().filename().string().starts_with("renderD")) return true;
  }
  // The drivers of NVIDIA, WSL, Arm and Qualcomm have nodes of their own.
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"},
                             [&](const char* node) { return std::filesystem::exists(node, ignored); });
#else
  return true;
#endif
}

}  // namespace galvan::driver::webgpu
