#pragma once

#include "ir/tiling/budget.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ir::tiling {

/// A loop may take its factors straight from a buffer, a few bytes of each line at a time, and shuffle them
/// into place. This has the group copy them into threadgroup memory instead, in whole lines and once for all
/// simdgroups, and read them from there in the order that the products need.
///
/// The loop must be one block, which all threads run, which writes no buffer, and whose sums all come from
/// the iteration before. The buffers must be under 2 GiB, since their offsets are worked out in 32 bits. The
/// control flow must be canonical.
void stage_factors(llvm::Function& function, const TileFacts& facts, const Budget& budget);

}  // namespace galvan::ir::tiling
