#pragma once

#include <array>

#include "drivers/gpu/api.h"

/// The part of HIP 6 and 7 that Galvan calls, declared here so that building needs no ROCm.
namespace galvan::driver::hip {

using gpu::Result;

/// hipDeviceProp_t.
struct alignas(8) DeviceProperties {
  std::array<char, 256> name;
  /// Hexadecimal digits, or "XX" if the GPU has none.
  std::array<char, 16> uuid;
  std::array<std::byte, 16> before_memory;
  std::size_t total_memory;
  std::array<std::byte, 864> before_architecture;
  /// Such as "gfx942:sramecc+:xnack-".
  std::array<char, 256> architecture;
  std::array<std::byte, 56> rest;
};

/// api.cpp has each member's symbol.
struct Api final : gpu::Api {
  Result (*init)(unsigned flags);
  const char* (*get_error_name)(Result result);
  const char* (*get_error_string)(Result result);
  Result (*get_last_error)();

  Result (*get_device_properties)(DeviceProperties* properties, int device);
  Result (*device_get_pci_bus_id)(char* text, int capacity, int device);
  Result (*get_device)(int* device);
  Result (*set_device)(int device);

  Result (*memcpy_of_kind_async)(gpu::Address to, gpu::Address from, std::size_t size, int kind,
                                 gpu::StreamHandle stream);
  Result (*module_load_data)(gpu::ModuleHandle* module, const void* image);

  std::string describe(Result result) const override;
  Result copy_async(gpu::Address to, gpu::Address from, std::size_t size,
                    gpu::StreamHandle stream) const override;
  // HIP keeps a thread's last error until someone asks, and PyTorch would take it for its own.
  void forget_failure() const override { get_last_error(); }
};

/// Opens and initialises HIP, once it succeeds for good. Throws `device_unavailable` with the cause.
const Api& open_api();

}  // namespace galvan::driver::hip
