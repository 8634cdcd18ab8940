#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "ir/kernel.h"

namespace galvan::ir::tiling {

/// A loop of products may end at a bound that differs between groups, as in causal attention. This gives it a
/// copy for the rest of its iterations, so that fused groups can leave it together as soon as one is done.
/// The control flow must be canonical.
void split_uneven_loops(Kernel& kernel, std::uint32_t inline_arguments);

/// Whether it is the branch back of the first of such loops. It may then leave early.
bool goes_on_with_all(const llvm::Instruction& branch);
/// Whether it is the second.
bool is_rest(const llvm::Loop& loop);

}  // namespace galvan::ir::tiling
