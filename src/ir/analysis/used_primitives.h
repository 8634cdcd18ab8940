#pragma once

#include "ir/primitives.h"

namespace llvm {
class BasicBlock;
class Loop;
}  // namespace llvm

namespace galvan::ir {

bool uses(const llvm::Function& function, Primitive primitive);
bool has_product(const llvm::BasicBlock& block);
bool has_product(const llvm::Loop& loop);

/// The function has a barrier or a SIMD function, or asks for its lane or simdgroup.
bool observes_simdgroups(const llvm::Function& function);

}  // namespace galvan::ir
