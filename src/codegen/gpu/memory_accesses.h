#pragma once

#include <string_view>

#include "ir/kernel.h"

namespace galvan::gpu {

/// A load or store that is not atomic, and not through a pointer to private memory.
bool is_plain_access_to_memory(const llvm::Instruction& instruction);

/// Apple's GPUs allow a vector that is aligned only for its elements, so no such access claims more.
void trust_only_scalar_alignment(llvm::Function& function);

/// Marks the loads from buffers that the kernel never writes, which lets them use the read-only cache and
/// move across barriers. The launch must have distinct buffers, and the entry its own parameters still.
void mark_read_only_loads(ir::Kernel& kernel);

/// Metal's atomics need not be seen by the host while the kernel runs, so they take the cheaper scopes. The
/// target has its own names for those.
void narrow_atomic_scopes(llvm::Function& function, std::string_view threadgroup_scope,
                          std::string_view device_scope);

}  // namespace galvan::gpu
