#pragma once

#include "ir/kernel.h"

namespace llvm {
class Value;
}

namespace galvan::gpu {

/// Of a load, a store, an atomic, or the target of a block move. Null for any other instruction.
const llvm::Value* accessed_pointer(const llvm::Instruction& instruction);

/// A load or store that is not atomic, and not through a pointer to private memory.
bool is_plain_access_to_memory(const llvm::Instruction& instruction);

/// Apple's GPUs allow a vector that is aligned only for its elements, so no such access claims more.
void trust_only_scalar_alignment(llvm::Function& function);

/// Marks the loads from buffers that the kernel never writes, which lets them use the read-only cache and
/// move across barriers. The launch must have distinct buffers, and the entry its own parameters still.
void mark_read_only_loads(ir::Kernel& kernel);

}  // namespace galvan::gpu
