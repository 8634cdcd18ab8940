#include "ir/tiling/uneven_loops.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/analysis/used_primitives.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/start_values.h"

namespace galvan::ir::tiling {
namespace {

using llvm::BasicBlock;

constexpr const char* first_part = "galvan.goes_on_with_all";
constexpr const char* second_part = "galvan.rest";

bool is_uneven(const llvm::Loop& loop, StartValues& start_values) {
  const llvm::ICmpInst* test =
      loop.getExitingBlock() == loop.getLoopLatch() ? loop.getLatchCmpInst() : nullptr;
  return test && has_product(loop) && llvm::any_of(test->operands(), [&](llvm::Value* operand) {
           return start_values.axes_of(*operand).value_or(0) != 0;
         });
}

void split(llvm::Loop& loop) {
  BasicBlock* preheader = loop.getLoopPreheader();
  BasicBlock* header = loop.getHeader();
  BasicBlock* latch = loop.getLoopLatch();
  BasicBlock* exit = loop.getExitBlock();
  llvm::Function& function = *header->getParent();
  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<BasicBlock*> blocks;
  for (BasicBlock* block : loop.blocks())
    copies[block] = blocks.emplace_back(llvm::CloneBasicBlock(block, copies, ".rest", &function));
  BasicBlock* between = BasicBlock::Create(function.getContext(), "between", &function, blocks.front());
  copies[preheader] = between;
  llvm::remapInstructionsInBlocks(blocks, copies);
  auto* own_latch = llvm::cast<BasicBlock>(copies[latch]);

  auto* branch = llvm::cast<llvm::BranchInst>(latch->getTerminator());
  llvm::BranchInst::Create(branch->getSuccessor(0), branch->getSuccessor(1), branch->getCondition(), between)
      ->replaceSuccessorWith(header, blocks.front());
  branch->replaceSuccessorWith(exit, between);
  for (llvm::PHINode& phi : header->phis())
    llvm::cast<llvm::PHINode>(copies[&phi])
        ->setIncomingValueForBlock(between, phi.getIncomingValueForBlock(latch));
  for (llvm::PHINode& phi : exit->phis()) {
    llvm::Value* result = phi.getIncomingValueForBlock(latch);
    llvm::Value* copy = copies.lookup(result);
    phi.replaceIncomingBlockWith(latch, between);
    phi.addIncoming(copy ? copy : result, own_latch);
  }

  llvm::LLVMContext& context = function.getContext();
  const auto mark = [&](llvm::Instruction& back, const char* name) {
    back.setMetadata(
        llvm::LLVMContext::MD_loop,
        llvm::makePostTransformationMetadata(context, back.getMetadata(llvm::LLVMContext::MD_loop), {},
                                             llvm::MDNode::get(context, llvm::MDString::get(context, name))));
  };
  mark(*branch, first_part);
  mark(*own_latch->getTerminator(), second_part);
}

}  // namespace

void split_uneven_loops(Kernel& kernel, std::uint32_t inline_arguments) {
  const GroupFlow flow(*kernel.entry);
  if (!flow.is_plain()) return;
  const llvm::LoopInfo loops{llvm::DominatorTree(*kernel.entry)};
  StartValues start_values(kernel, inline_arguments);
  for (llvm::Loop* loop : loops) {
    if (flow.is_run_by_all(*loop->getHeader()) && is_uneven(*loop, start_values)) split(*loop);
  }
}

bool goes_on_with_all(const llvm::Instruction& branch) {
  return llvm::findOptionMDForLoopID(branch.getMetadata(llvm::LLVMContext::MD_loop), first_part) != nullptr;
}

bool is_rest(const llvm::Loop& loop) {
  return llvm::findOptionMDForLoop(&loop, second_part) != nullptr;
}

}  // namespace galvan::ir::tiling
