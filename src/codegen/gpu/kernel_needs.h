#pragma once

#include <string_view>

#include "ir/kernel.h"
#include "ir/primitives.h"

namespace galvan::gpu {

bool uses(const llvm::Function& function, ir::Primitive primitive);

/// Whether the function has barriers, SIMD functions, or lane or simdgroup numbers.
bool observes_simdgroups(const llvm::Function& function);

/// Refuses the floating-point operations that LLVM would leave to a C library. Only Clang's own `__builtin_`
/// functions make them; Metal's are written out in the library. The error names `back_end`.
void refuse_library_maths(const ir::Kernel& kernel, std::string_view back_end);

}  // namespace galvan::gpu
