#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

/// The part of the CUDA driver API that Galvan calls, declared here so that building needs no CUDA toolkit.
namespace galvan::driver::cuda {

enum class Result : int {
  success = 0,
  out_of_memory = 2,
  stub_library = 34,
  no_device = 100,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  not_ready = 600,
  illegal_address = 700,
  misaligned_address = 716,
};

using Address = std::uint64_t;
using ContextHandle = struct OpaqueContext*;
using EventHandle = struct OpaqueEvent*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using GraphExecHandle = struct OpaqueGraphExec*;
using GraphNodeHandle = struct OpaqueGraphNode*;
using ModuleHandle = struct OpaqueModule*;
using StreamHandle = struct OpaqueStream*;

enum class DeviceAttribute : int {
  multiprocessors = 16,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76
};
enum class FunctionAttribute : int { max_threads_per_block = 0 };
enum class JitOption : int { max_registers = 0, error_log = 5, error_log_size = 6 };

inline constexpr unsigned host_alloc_device_map = 2;
inline constexpr unsigned stream_non_blocking = 1;

/// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelCall {
  FunctionHandle function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  unsigned shared_bytes;
  void** parameters;
  void** extra = nullptr;
};

/// CUDA_MEMSET_NODE_PARAMS, for one row of bytes.
struct MemsetCall {
  Address to;
  std::size_t pitch = 0;
  unsigned value;
  unsigned element_size = 1;
  std::size_t size;
  std::size_t height = 1;
};

/// CUDA_MEMCPY3D, for one row of bytes.
struct MemcpyCall {
  struct Side {
    std::array<std::size_t, 4> position{};
    /// CU_MEMORYTYPE_UNIFIED
    int memory_type = 4;
    void* host = nullptr;
    Address address;
    void* array = nullptr;
    void* reserved = nullptr;
    std::size_t pitch = 0;
    std::size_t height = 0;
  };

  Side from;
  Side to;
  std::size_t size;
  std::size_t height = 1;
  std::size_t depth = 1;
};

/// Each member is the driver's function of the same name; api.cpp has the exact symbols.
struct Api {
  Result (*init)(unsigned flags);
  Result (*driver_get_version)(int* version);
  Result (*get_error_name)(Result result, const char** name);
  Result (*get_error_string)(Result result, const char** text);

  Result (*device_get_count)(int* count);
  Result (*device_get)(int* device, int ordinal);
  Result (*device_get_name)(char* name, int capacity, int device);
  Result (*device_get_uuid)(std::uint8_t* sixteen_bytes, int device);
  Result (*device_get_attribute)(int* value, DeviceAttribute attribute, int device);
  Result (*device_total_mem)(std::size_t* bytes, int device);

  Result (*primary_ctx_retain)(ContextHandle* context, int device);
  Result (*primary_ctx_release)(int device);
  Result (*ctx_get_current)(ContextHandle* context);
  Result (*ctx_set_current)(ContextHandle context);
  Result (*ctx_push_current)(ContextHandle context);
  Result (*ctx_pop_current)(ContextHandle* context);

  Result (*mem_alloc)(Address* address, std::size_t size);
  Result (*mem_free)(Address address);
  Result (*mem_host_alloc)(void** host, std::size_t size, unsigned flags);
  Result (*mem_host_get_device_pointer)(Address* address, void* host, unsigned flags);
  Result (*mem_free_host)(void* host);
  Result (*memcpy_async)(Address to, Address from, std::size_t size, StreamHandle stream);
  Result (*memcpy_htod_async)(Address to, const void* from, std::size_t size, StreamHandle stream);
  Result (*memcpy_dtoh_async)(void* to, Address from, std::size_t size, StreamHandle stream);
  Result (*memset_d8_async)(Address to, std::uint8_t value, std::size_t size, StreamHandle stream);

  Result (*module_load_data_ex)(ModuleHandle* module, const void* image, unsigned option_count,
                                JitOption* options, void** values);
  Result (*module_unload)(ModuleHandle module);
  Result (*module_get_function)(FunctionHandle* function, ModuleHandle module, const char* name);
  Result (*func_get_attribute)(int* value, FunctionAttribute attribute, FunctionHandle function);
  Result (*launch_kernel)(FunctionHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                          StreamHandle stream, void** parameters, void** extra);

  Result (*stream_create)(StreamHandle* stream, unsigned flags);
  Result (*stream_destroy)(StreamHandle stream);
  Result (*stream_synchronize)(StreamHandle stream);
  Result (*stream_wait_event)(StreamHandle stream, EventHandle event, unsigned flags);

  Result (*event_create)(EventHandle* event, unsigned flags);
  Result (*event_destroy)(EventHandle event);
  Result (*event_record)(EventHandle event, StreamHandle stream);
  Result (*event_query)(EventHandle event);
  Result (*event_synchronize)(EventHandle event);
  Result (*event_elapsed_time)(float* milliseconds, EventHandle start, EventHandle end);

  Result (*graph_create)(GraphHandle* graph, unsigned flags);
  Result (*graph_destroy)(GraphHandle graph);
  Result (*graph_add_kernel_node)(GraphNodeHandle* node, GraphHandle graph, const GraphNodeHandle* after,
                                  std::size_t after_count, const KernelCall* call);
  Result (*graph_add_memcpy_node)(GraphNodeHandle* node, GraphHandle graph, const GraphNodeHandle* after,
                                  std::size_t after_count, const MemcpyCall* call, ContextHandle context);
  Result (*graph_add_memset_node)(GraphNodeHandle* node, GraphHandle graph, const GraphNodeHandle* after,
                                  std::size_t after_count, const MemsetCall* call, ContextHandle context);
  Result (*graph_instantiate_with_flags)(GraphExecHandle* executable, GraphHandle graph,
                                         unsigned long long flags);
  Result (*graph_exec_destroy)(GraphExecHandle executable);
  Result (*graph_launch)(GraphExecHandle executable, StreamHandle stream);
};

/// Opens and initialises the driver, once it succeeds for good. Throws `device_unavailable` with the cause.
const Api& open_api();

/// Such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
std::string describe(const Api& api, Result result);

}  // namespace galvan::driver::cuda
