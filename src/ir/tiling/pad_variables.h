#pragma once

#include "ir/tiling/budget.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ir::tiling {

/// Puts gaps into a threadgroup variable where that keeps the lanes of its accesses in loops out of each
/// other's banks. All its addresses must hang on nothing but the thread's position. The control flow must be
/// canonical.
void pad_variables(llvm::Function& function, const TileFacts& facts, const Budget& budget);

}  // namespace galvan::ir::tiling
