#pragma once

#include "ir/pass_runner.h"
#include "ir/tiling/budget.h"

namespace galvan::ir::tiling {

/// Merges iterations of a loop that fills tiles of threadgroup memory and then multiplies them. Each gets its
/// own copy of the tiles, and all are filled between one pair of barriers. The original loop runs the rest.
///
/// The loop must be one block, whose count is known as it starts, which writes nothing else, and whose sums
/// all come from the iteration before. It must fill the same bytes each time, from buffers alone, before it
/// reads them. The control flow must be canonical.
void merge_iterations(llvm::Function& function, const TileFacts& facts, bool lanes_in_one_row,
                      const Budget& budget, PassRunner& passes);

}  // namespace galvan::ir::tiling
