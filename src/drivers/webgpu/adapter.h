#pragma once

#include "drivers/driver.h"
#include "drivers/webgpu/api.h"

namespace galvan::driver::webgpu {

/// A GPU, or its emulation, as wgpu offers it.
struct Adapter {
  Owned<AdapterHandle> handle;
  AdapterType type = AdapterType::unknown;
  DeviceInfo info;
  Limits limits;
  bool has_timestamps = false;
  bool has_subgroups_of_32 = false;
};

/// Prefers a discrete GPU, then an integrated one, and takes software last. Throws `device_unavailable`.
Adapter best_adapter();

/// False if no adapter can be a real GPU. This loads no library.
bool system_shows_a_gpu();

}  // namespace galvan::driver::webgpu
