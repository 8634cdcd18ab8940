#pragma once

#include "codegen/ptx/warp.h"
#include "ir/tiling/budget.h"

namespace galvan::ptx {

/// Merges products into the shapes of the tensor cores' instructions. It runs after loops are unrolled.
void merge_products(llvm::Function& function, const Warp& warp);

/// Leaves no matrices. Products go to the tensor cores where the lanes are in matrix order and the factors
/// allow it, and become fused multiply-adds otherwise. A factor that is loaded from threadgroup memory comes
/// straight from there, in the layout that is needed. Returns whether there were products, and all went to
/// the tensor cores.
bool lower_matrices(llvm::Function& function, const Warp& warp);

ir::tiling::Budget tile_budget(const TileFacts& facts);

}  // namespace galvan::ptx
