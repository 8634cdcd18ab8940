#include "drivers/hip/backend.h"

#include <fmt/format.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <span>
#include <utility>

#include "drivers/gpu/device.h"
#include "drivers/hip/context.h"
#include "drivers/hip/program.h"
#include "galvan/error.h"

namespace galvan::driver::hip {
namespace {

constexpr unsigned oldest_generation = 9;

void require(const Api& api, Result result) {
  if (result != Result::success)
    throw Error(ErrorKind::device_unavailable, "HIP failed: " + api.describe(result));
}

std::string text_before(std::span<const char> field, char end = '\0') {
  return {field.begin(), std::ranges::find_if(field, [&](char each) { return each == end || each == '\0'; })};
}

// As rocminfo prints it. Many cards have no such number, and go by their slot.
std::string stable_id(const Api& api, int device, const DeviceProperties& properties) {
  const std::string uuid = text_before(properties.uuid);
  if (uuid.size() == properties.uuid.size()) return "GPU-" + uuid;
  std::array<char, 32> slot{};
  require(api, api.device_get_pci_bus_id(slot.data(), slot.size(), device));
  return "PCI-" + text_before(slot);
}

DeviceInfo describe_device(const Api& api, int device) {
  DeviceProperties properties{};
  require(api, api.get_device_properties(&properties, device));
  // The features after a colon do not matter: the code runs with each of them on or off.
  return {.name = text_before(properties.name),
          .architecture = text_before(properties.architecture, ':'),
          .stable_id = stable_id(api, device, properties),
          .recommended_working_set = gpu::recommended_working_set(properties.total_memory),
          .max_buffer_bytes = properties.total_memory,
          .needs_self_test = true};
}

class Gpu final : public gpu::StreamDevice {
 public:
  Gpu(const DeviceInfo& info, SharedContext context)
      : StreamDevice(info, {Architecture::amdgpu, info.architecture}, context),
        context_(std::move(context)) {}

  std::unique_ptr<Program> load(const CompiledKernel& kernel, const LaunchFacts& facts) override {
    return std::make_unique<CodeObject>(context_, kernel, facts);
  }

 private:
  SharedContext context_;
};

class HipBackend final : public Backend {
 public:
  std::uint32_t device_count() override {
    const Api& api = open_api();
    int count = 0;
    const Result result = api.device_get_count(&count);
    if (result == Result::no_device) return 0;
    require(api, result);
    return count;
  }

  std::unique_ptr<Device> open(std::uint32_t index) override {
    const Api& api = open_api();
    const int device = static_cast<int>(index);
    const DeviceInfo info = describe_device(api, device);
    // Unlike PTX, a code object runs on no later chip, so LLVM must know this one.
    if (llvm::AMDGPU::getIsaVersion(info.architecture).Major < oldest_generation) {
      throw Error(ErrorKind::device_unavailable,
                  fmt::format("{} is {}; Galvan makes code for the chips from gfx900 on that LLVM 22 knows",
                              info.name, info.architecture));
    }
    return std::make_unique<Gpu>(info, std::make_shared<Context>(api, device));
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<HipBackend>();
}

}  // namespace galvan::driver::hip
