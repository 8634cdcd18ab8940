#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>

#include "drivers/driver.h"
#include "drivers/gpu/api.h"

namespace galvan::driver::gpu {

inline constexpr std::size_t staging_alignment = 256;

/// Sees to it that the bytes are on the device when the kernel starts, and returns where.
using Stage = llvm::function_ref<Address(std::span<const std::byte>)>;

/// Turns a launch into the vendor's, of which a grid beyond its limits takes several. The inline bytes that
/// the kernel does not take by value go to `stage` first, all at once.
void for_each_kernel_call(const Program& program, const Launch& launch, Stage stage,
                          llvm::function_ref<void(const KernelCall&)> call);

}  // namespace galvan::driver::gpu
