#pragma once

#include "ir/tiling/budget.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ir::tiling {

/// Kernels keep several tiles in one threadgroup variable, side by side or one after another. This gives each
/// its own: two accesses stay together if one may read a byte that the other wrote.
void split_variables(llvm::Function& function, const TileFacts& facts, const Budget& budget);

}  // namespace galvan::ir::tiling
