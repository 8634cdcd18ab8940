#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "galvan/device_id.h"
#include "galvan/error.h"
#include "galvan/handle.h"

namespace galvan {

namespace detail {
class DeviceState;
}

struct DeviceLimits {
  std::uint32_t simdgroup_width = 0;
  std::uint32_t max_threads_per_threadgroup = 0;
  std::uint32_t max_threadgroup_memory_bytes = 0;
  /// For each argument that is passed as bytes, not in a buffer.
  std::uint32_t max_inline_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
};

/// Each device keeps the memory of dropped buffers in a pool, and makes new buffers from it.
struct PoolStatistics {
  /// Memory that no buffer has.
  std::uint64_t idle_bytes = 0;
  /// The most that `Device::allocated_bytes` has been.
  std::uint64_t peak_allocated_bytes = 0;
  /// How many buffers got idle memory, and how many got new memory.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};

struct UnavailableDevice {
  DeviceId id;
  std::string reason;
};

/// An open device. Opening the same id twice gives the same device.
class GALVAN_API Device : public detail::Handle<detail::DeviceState> {
 public:
  /// Throws `device_unavailable`, with the device's name and the cause.
  static Device open(DeviceId id);
  /// `auto`, an id, or a list such as `cuda:1,cpu`: the first that opens, with a warning for each one before.
  static Device open(std::string_view name);
  /// What GALVAN_DEVICE names, or else the best available.
  static Device system_default();
  /// Every device that opens, the CPU first.
  static std::vector<Device> all();
  /// The devices and kinds of device that `all` leaves out.
  static std::vector<UnavailableDevice> unavailable();

  DeviceId id() const;
  /// The same in every process and after a restart, whatever the order of the devices.
  const std::string& stable_id() const;
  const std::string& name() const;
  /// Such as `sm_90` or `znver4`.
  const std::string& architecture() const;
  /// The bytes that a program can use without slowing the device down.
  std::uint64_t recommended_working_set() const;
  /// The size of all buffers that exist now, or that queued work still uses.
  std::uint64_t allocated_bytes() const;
  DeviceLimits limits() const;

  PoolStatistics pool_statistics() const;
  /// Gives the pool's idle memory back to the system.
  void release_pool() const;

  bool operator==(const Device& other) const { return &state() == &other.state(); }

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

}  // namespace galvan
