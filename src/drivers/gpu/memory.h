#pragma once

#include <cstddef>
#include <memory>

#include "drivers/driver.h"
#include "drivers/gpu/context.h"

namespace galvan::driver::gpu {

/// Zeroed memory: on the GPU, or, if `host_visible`, pinned host memory that kernels reach over the bus.
std::unique_ptr<Memory> allocate_memory(SharedContext context, std::size_t size, bool host_visible);

/// Memory on the GPU that stays the caller's.
std::unique_ptr<Memory> wrap_memory(SharedContext context, Address address);

}  // namespace galvan::driver::gpu
