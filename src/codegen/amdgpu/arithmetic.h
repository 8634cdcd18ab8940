#pragma once

#include "codegen/amdgpu/wave.h"

namespace galvan::amdgpu {

/// Lowers the native maths primitives, and matrix products to shuffles and fused multiply-adds.
void lower_arithmetic(llvm::Function& function, const Wave& wave);

}  // namespace galvan::amdgpu
