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

template <typename Function>
void bind(const SharedLibrary& library, Function*& function, const char* symbol) {
  function = library.function<Function>(symbol);
}

Api bind_all(const SharedLibrary& library) {
  Api api{};
  bind(library, api.init, "cuInit");
  bind(library, api.driver_get_version, "cuDriverGetVersion");
  bind(library, api.get_error_name, "cuGetErrorName");
  bind(library, api.get_error_string, "cuGetErrorString");
  bind(library, api.device_get_count, "cuDeviceGetCount");
  bind(library, api.device_get, "cuDeviceGet");
  bind(library, api.device_get_name, "cuDeviceGetName");
  bind(library, api.device_get_uuid, "cuDeviceGetUuid_v2");
  bind(library, api.device_get_attribute, "cuDeviceGetAttribute");
  bind(library, api.device_total_mem, "cuDeviceTotalMem_v2");
  bind(library, api.primary_ctx_retain, "cuDevicePrimaryCtxRetain");
  bind(library, api.primary_ctx_release, "cuDevicePrimaryCtxRelease_v2");
  bind(library, api.ctx_get_current, "cuCtxGetCurrent");
  bind(library, api.ctx_set_current, "cuCtxSetCurrent");
  bind(library, api.ctx_push_current, "cuCtxPushCurrent_v2");
  bind(library, api.ctx_pop_current, "cuCtxPopCurrent_v2");
  bind(library, api.mem_alloc, "cuMemAlloc_v2");
  bind(library, api.mem_free, "cuMemFree_v2");
  bind(library, api.mem_host_alloc, "cuMemHostAlloc");
  bind(library, api.mem_host_get_device_pointer, "cuMemHostGetDevicePointer_v2");
  bind(library, api.mem_free_host, "cuMemFreeHost");
  bind(library, api.memcpy_async, "cuMemcpyAsync");
  bind(library, api.memcpy_htod_async, "cuMemcpyHtoDAsync_v2");
  bind(library, api.memcpy_dtoh_async, "cuMemcpyDtoHAsync_v2");
  bind(library, api.memset_d8_async, "cuMemsetD8Async");
  bind(library, api.module_load_data_ex, "cuModuleLoadDataEx");
  bind(library, api.module_unload, "cuModuleUnload");
  bind(library, api.module_get_function, "cuModuleGetFunction");
  bind(library, api.func_get_attribute, "cuFuncGetAttribute");
  bind(library, api.launch_kernel, "cuLaunchKernel");
  bind(library, api.stream_create, "cuStreamCreate");
  bind(library, api.stream_destroy, "cuStreamDestroy_v2");
  bind(library, api.stream_synchronize, "cuStreamSynchronize");
  bind(library, api.stream_wait_event, "cuStreamWaitEvent");
  bind(library, api.event_create, "cuEventCreate");
  bind(library, api.event_destroy, "cuEventDestroy_v2");
  bind(library, api.event_record, "cuEventRecord");
  bind(library, api.event_query, "cuEventQuery");
  bind(library, api.event_synchronize, "cuEventSynchronize");
  bind(library, api.event_elapsed_time, "cuEventElapsedTime");
  bind(library, api.graph_create, "cuGraphCreate");
  bind(library, api.graph_destroy, "cuGraphDestroy");
  bind(library, api.graph_add_kernel_node, "cuGraphAddKernelNode");
  bind(library, api.graph_add_memcpy_node, "cuGraphAddMemcpyNode");
  bind(library, api.graph_add_memset_node, "cuGraphAddMemsetNode");
  bind(library, api.graph_instantiate_with_flags, "cuGraphInstantiateWithFlags");
  bind(library, api.graph_exec_destroy, "cuGraphExecDestroy");
  bind(library, api.graph_launch, "cuGraphLaunch");
  return api;
}

void initialise(const Api& api) {
  const Result result = api.init(0);
  if (result == Result::no_device) unavailable("the NVIDIA driver is installed, but it sees no GPU");
  if (result == Result::stub_library) {
    unavailable(fmt::format("{} is the CUDA toolkit's stub, not the NVIDIA driver", library_name));
  }
  if (result != Result::success) unavailable("the NVIDIA driver did not start: " + describe(api, result));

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
  const Api api = bind_all(open_library());
  initialise(api);
  return api;
}

}  // namespace

const Api& open_api() {
  static const Api api = load();
  return api;
}

std::string describe(const Api& api, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.get_error_name(result, &name);
  api.get_error_string(result, &text);
  if (!name || !text) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

}  // namespace galvan::driver::cuda
