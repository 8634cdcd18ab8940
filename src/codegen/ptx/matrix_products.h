#pragma once

#include "codegen/ptx/warp.h"

namespace galvan::ptx {

/// Lowers the `matrix_product` primitive: to tensor cores where the lanes are in matrix order and the
/// operands are exact in half or bfloat, and to shuffles and fused multiply-adds otherwise. It merges the
/// products of one block into larger instructions, so it runs after loops are unrolled.
void lower_matrix_products(llvm::Function& function, const Warp& warp);

}  // namespace galvan::ptx
