#include "codegen/cpu/barriers/split_barriers.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "codegen/cpu/barriers/progress.h"
#include "codegen/cpu/barriers/survivors.h"
#include "ir/analysis/memory_bounds.h"
#include "ir/primitives.h"

namespace galvan::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

struct Pauses {
  llvm::SmallVector<BasicBlock*> resume_blocks;
  llvm::SmallVector<std::uint32_t> numbers;
};

/// Replaces each barrier and yield with an empty block, which has one predecessor.
Pauses cut_at_pauses(llvm::Function& function) {
  llvm::SmallVector<Instruction*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (is_pause(instruction)) calls.push_back(&instruction);
  }
  Pauses pauses;
  for (Instruction* call : calls) {
    BasicBlock* resume = call->getParent()->splitBasicBlock(call, "resume");
    resume->splitBasicBlock(call->getNextNode());
    pauses.resume_blocks.push_back(resume);
    pauses.numbers.push_back(pauses.resume_blocks.size() | (is_yield(*call) ? yield_bit : 0));
    call->eraseFromParent();
  }
  return pauses;
}

}  // namespace

bool is_pause(const Instruction& instruction) {
  return ir::primitive_of(instruction) == ir::Primitive::threadgroup_barrier || is_yield(instruction);
}

BasicBlock* create_prologue(llvm::Function& simdgroup) {
  BasicBlock* prologue = &simdgroup.getEntryBlock();
  prologue->splitBasicBlock(prologue->begin(), "start");
  // By the callee and its one argument, or the callee twice.
  llvm::DenseMap<std::pair<llvm::Value*, llvm::Value*>, Instruction*> calls;
  for (BasicBlock& block : llvm::drop_begin(simdgroup)) {
    for (Instruction& instruction : llvm::make_early_inc_range(block)) {
      const bool is_position = ir::primitive_of(instruction) && !ir::is_convergent_call(instruction);
      if (is_position || ir::as_argument_bound(instruction)) {
        llvm::Value* callee = llvm::cast<llvm::CallBase>(instruction).getCalledOperand();
        const auto [first, is_new] = calls.try_emplace({callee, instruction.getOperand(0)}, &instruction);
        if (!is_new) {
          instruction.replaceAllUsesWith(first->second);
          instruction.eraseFromParent();
          continue;
        }
      } else if (!llvm::isa<llvm::AllocaInst>(instruction)) {
        continue;
      }
      instruction.moveBefore(prologue->getTerminator()->getIterator());
    }
  }
  return prologue;
}

bool split_at_barriers(llvm::Function& simdgroup, Frame& frame) {
  BasicBlock* prologue = create_prologue(simdgroup);
  const Pauses pauses = cut_at_pauses(simdgroup);
  if (pauses.numbers.empty()) return false;
  keep_survivors_in_frame(simdgroup, pauses.resume_blocks, frame);

  BasicBlock* start = prologue->getSingleSuccessor();
  prologue->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(prologue);
  llvm::SwitchInst* dispatch = builder.CreateSwitch(simdgroup.getArg(simdgroup.arg_size() - 1), start);
  for (const auto& [resume, pause_number] : llvm::zip(pauses.resume_blocks, pauses.numbers)) {
    llvm::ConstantInt* number = builder.getInt32(pause_number);
    BasicBlock* pause = resume->getSinglePredecessor();
    dispatch->addCase(number, resume);
    pause->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(pause);
    builder.CreateRet(number);
  }
  return true;
}

}  // namespace galvan::cpu
