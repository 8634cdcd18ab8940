#include "ir/tiling/shared_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/tiling/thread_values.h"

namespace galvan::ir::tiling {
namespace {

constexpr unsigned most_iterations = 32;
constexpr std::size_t most_instructions = 2048;

/// None unless it is the same for all threads, and not for the same reason: LLVM counts those loops itself.
std::optional<unsigned> count_iterations(const llvm::Loop& loop, llvm::BranchInst& latch,
                                         const TileFacts& facts) {
  std::size_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) size += block->size();
  std::optional<ThreadValues> earlier(std::in_place, latch.getDataLayout(), facts);
  bool differs = false;
  for (unsigned count = 1; count <= most_iterations && (count - 1) * size <= most_instructions; ++count) {
    ThreadValues values(latch.getDataLayout(), facts);
    for (llvm::PHINode& phi : loop.getHeader()->phis()) {
      const auto& own = earlier->of(
          *phi.getIncomingValueForBlock(count == 1 ? loop.getLoopPredecessor() : latch.getParent()));
      differs |= phi.getType()->isIntegerTy() && !llvm::all_equal(own);
      values.assume(phi, own);
    }
    const auto& conditions = values.of(*latch.getCondition());
    if (!differs || conditions.empty() || !llvm::all_equal(conditions)) break;
    if (!loop.contains(latch.getSuccessor(conditions[0]->isOneValue() ? 0 : 1))) return count;
    earlier.emplace(std::move(values));
  }
  return std::nullopt;
}

}  // namespace

void count_shared_loops(llvm::Function& function, const TileFacts& facts) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* last = loop->getLoopLatch();
    if (!last || loop->getExitingBlock() != last || !loop->isInnermost() || !loop->getLoopPredecessor() ||
        llvm::hasUnrollTransformation(loop) == llvm::TM_SuppressedByUser) {
      continue;
    }
    auto* latch = llvm::dyn_cast<llvm::BranchInst>(last->getTerminator());
    const auto count = latch ? count_iterations(*loop, *latch, facts) : std::nullopt;
    if (!count) continue;

    llvm::IRBuilder<> builder(&loop->getHeader()->front());
    llvm::PHINode* done = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.SetInsertPoint(latch);
    llvm::Value* next = builder.CreateAdd(done, builder.getInt32(1));
    for (llvm::BasicBlock* from : llvm::predecessors(loop->getHeader()))
      done->addIncoming(from == last ? next : builder.getInt32(0), from);
    const bool repeats_if_true = loop->contains(latch->getSuccessor(0));
    latch->setCondition(builder.CreateICmp(repeats_if_true ? llvm::CmpInst::ICMP_NE : llvm::CmpInst::ICMP_EQ,
                                           next, builder.getInt32(*count)));
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
  }
}

}  // namespace galvan::ir::tiling
