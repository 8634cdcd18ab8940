#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

/// HIP follows CUDA's driver API. This is what Galvan uses of both, where the arguments, the constants and
/// the error codes are the same. The names are CUDA's.
namespace galvan::driver::gpu {

enum class Result : int {
  success = 0,
  out_of_memory = 2,
  not_initialized = 3,
  stub_library = 34,  ///< CUDA only.
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_code = 218,
  code_did_not_load = 303,
  not_ready = 600,
  illegal_address = 700,
  misaligned_address = 716,  ///< CUDA only.
};

using Address = std::uint64_t;
using EventHandle = struct OpaqueEvent*;
using FunctionHandle = struct OpaqueFunction*;
using ModuleHandle = struct OpaqueModule*;
using StreamHandle = struct OpaqueStream*;

inline constexpr unsigned host_alloc_device_map = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
/// The value of a handle that stands for another stream in each thread.
inline constexpr std::uintptr_t per_thread_stream = 2;
inline constexpr std::array<std::uint32_t, 3> max_grid = {0x7FFFFFFF, 0xFFFF, 0xFFFF};

/// The arguments of `launch_kernel`, laid out as CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelCall {
  FunctionHandle function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  unsigned shared_bytes;
  void** parameters;
  void** extra = nullptr;
};

/// Laid out as CUlaunchAttribute, for a value that is an int.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<int, 16> value;
};

/// The kernel may start before the one in front of it has ended.
inline constexpr LaunchAttribute programmatic_stream_serialization = {6, {1}};

/// Laid out as CUlaunchConfig.
struct LaunchConfig {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  unsigned shared_bytes;
  StreamHandle stream;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

struct Api {
  Result (*device_get_count)(int* count);

  Result (*mem_alloc)(Address* address, std::size_t size);
  Result (*mem_free)(Address address);
  Result (*mem_host_alloc)(void** host, std::size_t size, unsigned flags);
  Result (*mem_host_get_device_pointer)(Address* address, void* host, unsigned flags);
  Result (*mem_free_host)(void* host);
  Result (*memcpy_htod_async)(Address to, const void* from, std::size_t size, StreamHandle stream);
  Result (*memcpy_dtoh_async)(void* to, Address from, std::size_t size, StreamHandle stream);
  Result (*memset_d8_async)(Address to, std::uint8_t value, std::size_t size, StreamHandle stream);

  Result (*module_unload)(ModuleHandle module);
  Result (*module_get_function)(FunctionHandle* function, ModuleHandle module, const char* name);
  Result (*launch_kernel)(FunctionHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                          StreamHandle stream, void** parameters, void** extra);
  /// CUDA has this in its place, which is a little quicker. One of the two is null.
  Result (*launch_kernel_ex)(const LaunchConfig* config, FunctionHandle function, void** parameters,
                             void** extra);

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

  /// Such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
  virtual std::string describe(Result result) const = 0;
  /// Each side is the GPU's memory or pinned memory.
  virtual Result copy_async(Address to, Address from, std::size_t size, StreamHandle stream) const = 0;
  /// Called for each failure that Galvan reports or recovers from itself.
  virtual void forget_failure() const {}

 protected:
  // Not virtual: the functions are still called by the destructors that run at exit.
  ~Api() = default;
};

}  // namespace galvan::driver::gpu
