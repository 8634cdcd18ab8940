#pragma once

#include "model/launch.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ir::tiling {

/// A group shares out a tile with `for (i = thread; i < size; i += threads)`. Where that gives each thread
/// the same few iterations, this makes the count a constant, and asks for the loop to be unrolled. Loops must
/// be rotated.
void count_shared_loops(llvm::Function& function, const TileFacts& facts);

}  // namespace galvan::ir::tiling
