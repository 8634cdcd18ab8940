#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

namespace galvan::ir {

/// Moves the entry block's variables to its start, and gives the place behind them. The block may be split
/// there: a variable in a later one would get its memory at run time.
inline llvm::BasicBlock::iterator gather_allocas(llvm::Function& function) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(entry)) {
    if (llvm::isa<llvm::AllocaInst>(instruction)) instruction.moveBefore(entry.begin());
  }
  return entry.getFirstNonPHIOrDbgOrAlloca();
}

}  // namespace galvan::ir
