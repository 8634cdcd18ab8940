#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "codegen/wgsl/group_uniformity.h"
#include "codegen/wgsl/statements.h"
#include "ir/kernel.h"

/// The sides of a branch run one after the other in WGSL. Where threads may part and each side has a barrier,
/// the sides are rivals: their barriers must meet, so they take turns from one barrier to the next.
namespace galvan::wgsl {

using Siblings = llvm::ArrayRef<const ir::ControlNode*>;

/// The node's children in running order, each alone or with its rivals. Refuses rivals unless every thread
/// passes the same number of barriers in them.
std::vector<Siblings> group_rivals(const ir::Kernel& kernel, const GroupUniformity& uniformity,
                                   const ir::ControlNode& node);

/// Appends the statements of rivals, in turns.
void interleave(std::vector<Statements> sides, Statements& out);

}  // namespace galvan::wgsl
