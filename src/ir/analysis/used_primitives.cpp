#include "ir/analysis/used_primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>

namespace galvan::ir {

bool uses(const llvm::Function& function, Primitive primitive) {
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    return primitive_of(instruction) == primitive;
  });
}

bool has_product(const llvm::BasicBlock& block) {
  return llvm::any_of(
      block, [](const llvm::Instruction& each) { return primitive_of(each) == Primitive::matrix_product; });
}

bool has_product(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) { return has_product(*block); });
}

bool observes_simdgroups(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), is_convergent_call) || uses(function, Primitive::lane) ||
         uses(function, Primitive::simdgroup_index);
}

}  // namespace galvan::ir
