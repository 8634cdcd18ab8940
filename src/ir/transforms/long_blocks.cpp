#include "ir/transforms/long_blocks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace galvan::ir {
namespace {

constexpr unsigned most_unordered_accesses = 256;

}  // namespace

llvm::CallInst* order_accesses_at(llvm::Instruction& point) {
  llvm::IRBuilder<> builder(&point);
  return builder.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), "",
                                                 "~{memory}", /*hasSideEffects=*/true));
}

void order_long_blocks(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    unsigned accesses = 0;
    for (llvm::Instruction& instruction : block) {
      if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) || ++accesses <= most_unordered_accesses)
        continue;
      order_accesses_at(instruction);
      accesses = 1;
    }
  }
}

}  // namespace galvan::ir
