#pragma once

#include <string_view>

#include "ir/kernel.h"

namespace galvan::gpu {

/// Refuses the floating-point operations that LLVM would leave to a C library. Only Clang's own `__builtin_`
/// functions make them; Metal's are written out in the library. The error names `back_end`.
void refuse_library_maths(const ir::Kernel& kernel, std::string_view back_end);

}  // namespace galvan::gpu
