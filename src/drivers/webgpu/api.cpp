#include "drivers/webgpu/api.h"

#include <fmt/format.h>

#include <string>

#include "galvan/error.h"
#include "support/environment.h"

namespace galvan::driver::webgpu {
namespace {

// A byte for each part. The structs change from release to release, so only the last part may differ.
constexpr std::uint32_t supported_version = 0x1B000400;

#ifdef __APPLE__
constexpr const char* library_name = "libwgpu_native.dylib";
#else
constexpr const char* library_name = "libwgpu_native.so";
#endif

std::string format_version(std::uint32_t version) {
  return fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xFF, version >> 8 & 0xFF);
}

SharedLibrary open_library() {
  const std::string name = environment_variable("GALVAN_WGPU_LIBRARY").value_or(library_name);
  try {
    const SharedLibrary library(name);
    const std::uint32_t version = library.function<std::uint32_t()>("wgpuGetVersion")();
    if (version >> 8 == supported_version >> 8) return library;
    throw Error(ErrorKind::device_unavailable, name + " is version " + format_version(version));
  } catch (const Error& error) {
    throw Error(error.kind(),
                fmt::format("it needs wgpu-native {}, on the loader's path or in GALVAN_WGPU_LIBRARY ({})",
                            format_version(supported_version), error.what()));
  }
}

}  // namespace

const Api& api() {
  static const Api& opened = *new Api{open_library()};
  return opened;
}

}  // namespace galvan::driver::webgpu
