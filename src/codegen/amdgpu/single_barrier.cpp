#include "codegen/amdgpu/single_barrier.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace galvan::amdgpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

// A lane's state is one of these, or the number of the barrier at which it has stopped.
constexpr std::uint32_t running = 0;
constexpr std::uint32_t finished = ~0U;

struct Stop {
  Instruction* barrier;
  /// The headers of the loops around it from the inside out, and last the kernel's start.
  llvm::SmallVector<BasicBlock*> way_back;
};

/// Returns the barriers, each now first in its block.
llvm::SmallVector<Instruction*> split_at_barriers(llvm::Function& function) {
  llvm::SmallVector<Instruction*> barriers;
  for (Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call && call->getIntrinsicID() == llvm::Intrinsic::amdgcn_s_barrier) barriers.push_back(&instruction);
  }
  for (Instruction* barrier : barriers) barrier->getParent()->splitBasicBlock(barrier);
  return barriers;
}

llvm::SmallVector<Stop> locate(llvm::ArrayRef<Instruction*> barriers, BasicBlock& start) {
  const llvm::LoopInfo loops((llvm::DominatorTree(*start.getParent())));
  llvm::SmallVector<Stop> stops;
  for (Instruction* barrier : barriers) {
    Stop& stop = stops.emplace_back(Stop{barrier});
    for (const llvm::Loop* loop = loops.getLoopFor(barrier->getParent()); loop;
         loop = loop->getParentLoop()) {
      stop.way_back.push_back(loop->getHeader());
    }
    stop.way_back.push_back(&start);
  }
  return stops;
}

/// The function must keep its values in variables, since its blocks get new ways in.
class Rounds {
 public:
  Rounds(BasicBlock& start, const Wave& wave) : builder_(&start.getParent()->getEntryBlock().front()) {
    llvm::Function& function = *start.getParent();
    state_ = builder_.CreateAlloca(builder_.getInt32Ty());
    set_state(*function.getEntryBlock().getTerminator(), running);
    meeting_ = BasicBlock::Create(function.getContext(), "meeting", &function);
    for (BasicBlock& block : function) {
      if (llvm::isa_and_nonnull<llvm::ReturnInst>(block.getTerminator())) go_to_meeting(block, finished);
    }

    BasicBlock* wait = BasicBlock::Create(function.getContext(), "wait", &function);
    BasicBlock* end = BasicBlock::Create(function.getContext(), "end", &function);
    builder_.SetInsertPoint(meeting_);
    builder_.CreateCondBr(builder_.CreateICmpEQ(rejoin_and_read_state(), builder_.getInt32(finished)), end,
                          wait);
    builder_.SetInsertPoint(wait);
    wave.threadgroup_barrier(builder_);
    builder_.CreateBr(&start);
    llvm::ReturnInst::Create(function.getContext(), end);
  }

  // Lanes go back into loops through their headers. With a second way in, LLVM would choose a header of its
  // own, and lanes that came by different ways could miss each other at a SIMD function.
  void add(const Stop& stop, std::uint32_t number) {
    BasicBlock* target = stop.barrier->getParent();
    go_to_meeting(*target->getSinglePredecessor(), number);
    set_state(*stop.barrier, running);
    stop.barrier->eraseFromParent();
    for (BasicBlock* header : stop.way_back) {
      gate(*header).addCase(builder_.getInt32(number), target);
      target = header;
    }
  }

 private:
  void set_state(Instruction& before, std::uint32_t state) {
    builder_.SetInsertPoint(&before);
    builder_.CreateStore(builder_.getInt32(state), state_);
  }

  llvm::Value* rejoin_and_read_state() {
    Wave::rejoin(builder_);
    return builder_.CreateLoad(builder_.getInt32Ty(), state_);
  }

  void go_to_meeting(BasicBlock& block, std::uint32_t state) {
    set_state(*block.getTerminator(), state);
    llvm::ReplaceInstWithInst(block.getTerminator(), llvm::BranchInst::Create(meeting_));
  }

  /// A switch on the state, in front of the block's own code.
  llvm::SwitchInst& gate(BasicBlock& block) {
    llvm::SwitchInst*& gate = gates_[&block];
    if (!gate) {
      BasicBlock* own_code = block.splitBasicBlock(block.begin());
      block.getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(&block);
      gate = builder_.CreateSwitch(rejoin_and_read_state(), own_code);
    }
    return *gate;
  }

  llvm::IRBuilder<> builder_;
  llvm::AllocaInst* state_;
  BasicBlock* meeting_;
  llvm::DenseMap<const BasicBlock*, llvm::SwitchInst*> gates_;
};

}  // namespace

void meet_at_single_barrier(llvm::Function& function, const Wave& wave, ir::PassRunner& passes) {
  llvm::EliminateUnreachableBlocks(function);
  BasicBlock& entry = function.getEntryBlock();
  BasicBlock& start = *entry.splitBasicBlock(entry.getTerminator(), "start");
  const llvm::SmallVector<Instruction*> barriers = split_at_barriers(function);
  passes.run(function, "reg2mem");

  const llvm::SmallVector<Stop> stops = locate(barriers, start);
  Rounds rounds(start, wave);
  for (const auto& [index, stop] : llvm::enumerate(stops)) rounds.add(stop, index + 1);
}

}  // namespace galvan::amdgpu
