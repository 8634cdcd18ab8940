#include "drivers/cuda/api.h"

#include <fmt/format.h>

#include "galvan/error.h"
#include "support/shared_library.h"

namespace galvan::driver::cuda {
namespace {

constexpr const char* library_name = "libcuda.so.1";
// CUDA 11.8 is the first to read the PTX that the code generator writes.
constexpr int oldest_version = 11080;

[[noreturn]] void unavailable(const std::string& reason) {
  throw Error(ErrorKind::device_unavailable, reason);
}

void bind_rest(const SharedLibrary& library, Api& api) {
  library.bind(api.device_get_count, "cuDeviceGetCount");
  library.bind(api.device_get, "cuDeviceGet");
  library.bind(api.device_get_name, "cuDeviceGetName");
  library.bind(api.device_get_uuid, "cuDeviceGetUuid_v2");
  library.bind(api.device_get_attribute, "cuDeviceGetAttribute");
  library.bind(api.device_total_mem, "cuDeviceTotalMem_v2");
  library.bind(api.primary_ctx_retain, "cuDevicePrimaryCtxRetain");
  library.bind(api.primary_ctx_release, "cuDevicePrimaryCtxRelease_v2");
  library.bind(api.ctx_get_current, "cuCtxGetCurrent");
  library.bind(api.ctx_set_current, "cuCtxSetCurrent");
  library.bind(api.ctx_push_current, "cuCtxPushCurrent_v2");
  library.bind(api.ctx_pop_current, "cuCtxPopCurrent_v2");
  library.bind(api.mem_alloc, "cuMemAlloc_v2");
  library.bind(api.mem_free, "cuMemFree_v2");
  library.bind(api.mem_host_alloc, "cuMemHostAlloc");
  library.bind(api.mem_host_get_device_pointer, "cuMemHostGetDevicePointer_v2");
  library.bind(api.mem_free_host, "cuMemFreeHost");
  library.bind(api.memcpy_async, "cuMemcpyAsync");
  library.bind(api.memcpy_htod_async, "cuMemcpyHtoDAsync_v2");
  library.bind(api.memcpy_dtoh_async, "cuMemcpyDtoHAsync_v2");
  library.bind(api.memset_d8_async, "cuMemsetD8Async");
  library.bind(api.module_load_data_ex, "cuModuleLoadDataEx");
  library.bind(api.module_unload, "cuModuleUnload");
  library.bind(api.module_get_function, "cuModuleGetFunction");
  library.bind(api.func_get_attribute, "cuFuncGetAttribute");
  library.bind(api.func_set_attribute, "cuFuncSetAttribute");
  library.bind(api.launch_kernel_ex, "cuLaunchKernelEx");
  library.bind(api.stream_create, "cuStreamCreate");
  library.bind(api.stream_destroy, "cuStreamDestroy_v2");
  library.bind(api.stream_synchronize, "cuStreamSynchronize");
  library.bind(api.stream_wait_event, "cuStreamWaitEvent");
  library.bind(api.event_create, "cuEventCreate");
  library.bind(api.event_destroy, "cuEventDestroy_v2");
  library.bind(api.event_record, "cuEventRecord");
  library.bind(api.event_query, "cuEventQuery");
  library.bind(api.event_synchronize, "cuEventSynchronize");
  library.bind(api.event_elapsed_time, "cuEventElapsedTime");
  library.bind(api.graph_create, "cuGraphCreate");
  library.bind(api.graph_destroy, "cuGraphDestroy");
  library.bind(api.graph_add_kernel_node, "cuGraphAddKernelNode");
  library.bind(api.graph_add_memcpy_node, "cuGraphAddMemcpyNode");
  library.bind(api.graph_add_memset_node, "cuGraphAddMemsetNode");
  library.bind(api.graph_instantiate_with_flags, "cuGraphInstantiateWithFlags");
  library.bind(api.graph_exec_destroy, "cuGraphExecDestroy");
  library.bind(api.graph_launch, "cuGraphLaunch");
}

// With functions that every driver has, so that an old one is told its version and not a missing name.
void initialise(const SharedLibrary& library, Api& api) {
  library.bind(api.init, "cuInit");
  library.bind(api.driver_get_version, "cuDriverGetVersion");
  library.bind(api.get_error_name, "cuGetErrorName");
  library.bind(api.get_error_string, "cuGetErrorString");

  const Result result = api.init(0);
  if (result == Result::no_device) unavailable("the NVIDIA driver is installed, but it sees no GPU");
  if (result == Result::stub_library) {
    unavailable(fmt::format("{} is the CUDA toolkit's stub, not the NVIDIA driver", library_name));
  }
  if (result != Result::success) unavailable("the NVIDIA driver did not start: " + api.describe(result));

  int version = 0;
  api.driver_get_version(&version);
  if (version < oldest_version) {
    unavailable(fmt::format("the NVIDIA driver supports CUDA {}.{}; 11.8 or later is needed", version / 1000,
                            version % 1000 / 10));
  }
}

SharedLibrary open_library() {
  try {
    return SharedLibrary(library_name);
  } catch (const Error& error) {
    unavailable(fmt::format("no NVIDIA driver was found: {}", error.what()));
  }
}

Api load() {
  const SharedLibrary library = open_library();
  Api api{};
  initialise(library, api);
  bind_rest(library, api);
  return api;
}

}  // namespace

const Api& open_api() {
  static const Api api = load();
  return api;
}

std::string Api::describe(Result result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  get_error_name(result, &name);
  get_error_string(result, &text);
  if (!name || !text) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

}  // namespace galvan::driver::cuda
