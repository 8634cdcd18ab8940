#pragma once

#include "ir/kernel.h"

/// AMD's address spaces differ from the front end's: private memory has one of its own, and pointers to it
/// and to threadgroup memory have 32 bits.
namespace galvan::amdgpu {

/// Leaves no type whose layout hangs on the size of a threadgroup pointer: in memory, one keeps its 64 bits.
/// The module must still have the front end's data layout.
void fix_pointer_layouts(const ir::Kernel& kernel);

/// Moves the variables to the private address space. Their users get generic pointers, as before.
void make_variables_private(llvm::Function& function);

/// Threadgroup memory starts at address 0. If the kernel could take that for null, it starts a little later,
/// at the price of fewer groups on a compute unit.
void avoid_address_zero(llvm::Function& function);

/// Where LLVM sees no use of threadgroup memory, it puts private arrays there, and leaves no room for what
/// the launch asks for. This shows it a use. No optimisation may follow.
void reserve_threadgroup_memory(llvm::Function& function);

}  // namespace galvan::amdgpu
