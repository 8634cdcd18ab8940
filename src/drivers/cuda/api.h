#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "drivers/gpu/api.h"

/// The part of the CUDA driver API that Galvan calls, declared here so that building needs no CUDA toolkit.
namespace galvan::driver::cuda {

using gpu::Address;
using gpu::FunctionHandle;
using gpu::KernelCall;
using gpu::ModuleHandle;
using gpu::Result;
using gpu::StreamHandle;

using ContextHandle = struct OpaqueContext*;
using GraphHandle = struct OpaqueGraph*;
using GraphExecHandle = struct OpaqueGraphExec*;
using GraphNodeHandle = struct OpaqueGraphNode*;

enum class DeviceAttribute : int {
  multiprocessors = 16,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  shared_memory_per_multiprocessor = 81
};
enum class FunctionAttribute : int {
  max_threads_per_block = 0,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8
};
enum class JitOption : int { max_registers = 0, error_log = 5, error_log_size = 6, line_info = 13 };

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
struct Api final : gpu::Api {
  Result (*init)(unsigned flags);
  Result (*driver_get_version)(int* version);
  Result (*get_error_name)(Result result, const char** name);
  Result (*get_error_string)(Result result, const char** text);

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

  Result (*memcpy_async)(Address to, Address from, std::size_t size, StreamHandle stream);
  Result (*module_load_data_ex)(ModuleHandle* module, const void* image, unsigned option_count,
                                JitOption* options, void** values);
  Result (*func_get_attribute)(int* value, FunctionAttribute attribute, FunctionHandle function);
  Result (*func_set_attribute)(FunctionHandle function, FunctionAttribute attribute, int value);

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

  std::string describe(Result result) const override;
  Result copy_async(Address to, Address from, std::size_t size, StreamHandle stream) const override {
    return memcpy_async(to, from, size, stream);
  }
};

/// Opens and initialises the driver, once it succeeds for good. Throws `device_unavailable` with the cause.
const Api& open_api();

}  // namespace galvan::driver::cuda
