#include "codegen/ptx/memory/short_rows.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "ir/analysis/loop_analyses.h"
#include "ir/kernel.h"
#include "ir/transforms/simple_accesses.h"

namespace galvan::ptx {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned most_iterations = 8;
constexpr std::size_t most_instructions = 2048;

struct Row {
  Instruction* access;
  const llvm::SCEV* start;
};

/// Empty if the loop is not such a one.
llvm::SmallVector<Row> rows_of(const llvm::Loop& loop, unsigned count, ir::LoopAnalyses& analyses) {
  llvm::SmallVector<Row> rows;
  const llvm::SCEVExpander expander(analyses.evolution, "row");
  std::size_t instructions = 0;
  unsigned stores = 0;
  for (llvm::BasicBlock* block : loop.blocks()) {
    instructions += count * block->size();
    for (Instruction& access : *block) {
      if (!access.mayReadOrWriteMemory()) continue;
      const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
      if (store ? !store->isSimple() || ++stores > 1
                : !access.hasMetadata(llvm::LLVMContext::MD_invariant_load))
        return {};
      const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(
          analyses.evolution.getSCEV(llvm::getLoadStorePointerOperand(&access)));
      const auto* step = walk && walk->getLoop() == &loop
                             ? llvm::dyn_cast<llvm::SCEVConstant>(walk->getStepRecurrence(analyses.evolution))
                             : nullptr;
      if (step && step->getAPInt() == ir::access_size(access) &&
          llvm::getLoadStoreAddressSpace(&access) == ir::device_space &&
          analyses.dominators.dominates(block, loop.getLoopLatch()) &&
          expander.isSafeToExpandAt(walk->getStart(), loop.getLoopPreheader()->getTerminator())) {
        rows.push_back({&access, walk->getStart()});
      }
    }
  }
  if (instructions > most_instructions) rows.clear();
  return rows;
}

void gather(llvm::Loop& loop, unsigned count, llvm::ArrayRef<Row> rows, ir::LoopAnalyses& analyses) {
  llvm::Function& function = *loop.getHeader()->getParent();
  Instruction* before = loop.getLoopPreheader()->getTerminator();
  llvm::SCEVExpander expander(analyses.evolution, "row");
  llvm::IRBuilder<> builder(&*function.getEntryBlock().begin());
  llvm::Type* word = builder.getInt64Ty();
  Value* index = expander.expandCodeFor(
      analyses.evolution.getAddRecExpr(analyses.evolution.getZero(word), analyses.evolution.getOne(word),
                                       &loop, llvm::SCEV::FlagAnyWrap),
      word, loop.getHeader()->getFirstInsertionPt());
  for (const auto& [access, start] : rows) {
    llvm::Type* type = llvm::getLoadStoreType(access);
    const bool is_load = llvm::isa<llvm::LoadInst>(access);
    builder.SetInsertPoint(function.getEntryBlock().begin());
    Value* elements = builder.CreateAlloca(llvm::ArrayType::get(type, count));
    Value* first = expander.expandCodeFor(start, nullptr, before);
    builder.SetInsertPoint(is_load ? before->getIterator() : loop.getExitBlock()->getFirstInsertionPt());
    for (unsigned element = 0; element < count; ++element) {
      Value* own = builder.CreateConstGEP1_32(type, elements, element);
      Instruction* copy = access->clone();
      copy->setOperand(is_load ? 0 : 1,
                       builder.CreatePtrAdd(first, builder.getInt64(element * ir::access_size(*access))));
      if (!is_load) copy->setOperand(0, builder.CreateLoad(type, own));
      copy->insertBefore(builder.GetInsertPoint());
      if (is_load) builder.CreateStore(copy, own);
    }
    builder.SetInsertPoint(access);
    Value* own = builder.CreateGEP(type, elements, index);
    if (is_load) {
      access->replaceAllUsesWith(builder.CreateLoad(type, own));
    } else {
      builder.CreateStore(access->getOperand(0), own);
    }
    access->eraseFromParent();
  }
  llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.full", 1);
}

}  // namespace

void gather_short_rows(llvm::Function& function) {
  ir::LoopAnalyses analyses(function);
  for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm() ||
        loop->getExitingBlock() != loop->getLoopLatch() ||
        llvm::hasUnrollTransformation(loop) == llvm::TM_SuppressedByUser) {
      continue;
    }
    const unsigned count = analyses.evolution.getSmallConstantTripCount(loop);
    if (count < 2 || count > most_iterations) continue;
    if (const auto rows = rows_of(*loop, count, analyses); !rows.empty())
      gather(*loop, count, rows, analyses);
  }
}

}  // namespace galvan::ptx
