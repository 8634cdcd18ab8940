#include "drivers/hip/api.h"

#include <fmt/format.h>

#include "galvan/error.h"
#include "support/shared_library.h"

namespace galvan::driver::hip {
namespace {

// The name has the major version. Structures change between those, so there is no trying others.
constexpr std::array library_names = {"libamdhip64.so.7", "libamdhip64.so.6"};
// ROCm's installer does not always tell the loader about its folder.
constexpr std::array folders = {"", "/opt/rocm/lib/"};

Api bind_all(const SharedLibrary& library) {
  Api api{};
  library.bind(api.init, "hipInit");
  library.bind(api.get_error_name, "hipGetErrorName");
  library.bind(api.get_error_string, "hipGetErrorString");
  library.bind(api.get_last_error, "hipGetLastError");
  library.bind(api.device_get_count, "hipGetDeviceCount");
  library.bind(api.get_device_properties, "hipGetDevicePropertiesR0600");
  library.bind(api.device_get_pci_bus_id, "hipDeviceGetPCIBusId");
  library.bind(api.get_device, "hipGetDevice");
  library.bind(api.set_device, "hipSetDevice");
  library.bind(api.mem_alloc, "hipMalloc");
  library.bind(api.mem_free, "hipFree");
  library.bind(api.mem_host_alloc, "hipHostMalloc");
  library.bind(api.mem_host_get_device_pointer, "hipHostGetDevicePointer");
  library.bind(api.mem_free_host, "hipHostFree");
  library.bind(api.memcpy_of_kind_async, "hipMemcpyAsync");
  library.bind(api.memcpy_htod_async, "hipMemcpyHtoDAsync");
  library.bind(api.memcpy_dtoh_async, "hipMemcpyDtoHAsync");
  library.bind(api.memset_d8_async, "hipMemsetD8Async");
  library.bind(api.module_load_data, "hipModuleLoadData");
  library.bind(api.module_unload, "hipModuleUnload");
  library.bind(api.module_get_function, "hipModuleGetFunction");
  library.bind(api.launch_kernel, "hipModuleLaunchKernel");
  library.bind(api.stream_create, "hipStreamCreateWithFlags");
  library.bind(api.stream_destroy, "hipStreamDestroy");
  library.bind(api.stream_synchronize, "hipStreamSynchronize");
  library.bind(api.stream_wait_event, "hipStreamWaitEvent");
  library.bind(api.event_create, "hipEventCreateWithFlags");
  library.bind(api.event_destroy, "hipEventDestroy");
  library.bind(api.event_record, "hipEventRecord");
  library.bind(api.event_query, "hipEventQuery");
  library.bind(api.event_synchronize, "hipEventSynchronize");
  library.bind(api.event_elapsed_time, "hipEventElapsedTime");
  return api;
}

SharedLibrary open_library() {
  // Two versions in one process would fight over the GPU, so one that PyTorch has brought comes first.
  for (const char* name : library_names) {
    if (SharedLibrary::is_loaded(name)) return SharedLibrary(name);
  }
  std::string reasons;
  for (const std::string_view folder : folders) {
    for (const char* name : library_names) {
      try {
        return SharedLibrary(std::string(folder) + name);
      } catch (const Error& error) {
        if (folder.empty()) reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", error.what());
      }
    }
  }
  throw Error(ErrorKind::device_unavailable, "no HIP library of ROCm 6 or 7 was found: " + reasons);
}

Api load() {
  const Api api = bind_all(open_library());
  const Result result = api.init(0);
  // It says the second where it cannot reach the kernel's driver at all.
  if (result == Result::no_device || result == Result::invalid_device) {
    throw Error(ErrorKind::device_unavailable,
                "ROCm is installed, but it sees no GPU; it needs access to /dev/kfd and /dev/dri");
  }
  if (result != Result::success) {
    throw Error(ErrorKind::device_unavailable, "HIP did not start: " + api.describe(result));
  }
  return api;
}

}  // namespace

const Api& open_api() {
  static const Api api = load();
  return api;
}

std::string Api::describe(Result result) const {
  return fmt::format("{} ({})", get_error_string(result), get_error_name(result));
}

Result Api::copy_async(gpu::Address to, gpu::Address from, std::size_t size, gpu::StreamHandle stream) const {
  // hipMemcpyDefault: the addresses tell whether each side is the GPU's memory or the host's.
  constexpr int by_address = 4;
  return memcpy_of_kind_async(to, from, size, by_address, stream);
}

}  // namespace galvan::driver::hip
