#include "codegen/ptx/memory/windows.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

#include <map>

#include "ir/analysis/address_analysis.h"
#include "ir/analysis/loop_analyses.h"
#include "ir/kernel.h"
#include "ir/transforms/simple_accesses.h"

namespace galvan::ptx {
namespace {

using llvm::LoadInst;
using llvm::Value;

constexpr std::int64_t word_bytes = 4;
constexpr std::int64_t vector_bytes = 16;
constexpr std::int64_t most_bytes = 2 * vector_bytes;
/// With fewer, shifting costs more than it saves.
constexpr std::size_t fewest_loads = 8;

struct Element {
  LoadInst* load;
  ir::Placement placement;

  std::int64_t size() const { return static_cast<std::int64_t>(ir::access_size(*load)); }
};

/// In the order of their addresses, with no gap.
using Run = llvm::SmallVector<Element, fewest_loads>;

std::int64_t length_of(const Run& run) {
  return run.back().placement.offset + run.back().size() - run.front().placement.offset;
}

bool continues(const Run& run, const Element& next) {
  const std::int64_t offset = next.placement.offset - run.front().placement.offset;
  const auto claims = run.front().placement.claims_to_reach(next.placement);
  return claims && claims->empty() && offset == length_of(run) && offset % next.size() == 0 &&
         offset + next.size() <= most_bytes;
}

void find_runs(llvm::BasicBlock& block, ir::AddressAnalysis& addresses, std::vector<Run>& runs) {
  // By the writes in front of them and their family, and then by their offset.
  llvm::MapVector<std::pair<unsigned, unsigned>, std::map<std::int64_t, Element>> neighbours;
  unsigned writes = 0;
  for (llvm::Instruction& instruction : block) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    writes += instruction.mayWriteToMemory() &&
              !(store && store->getPointerAddressSpace() == ir::threadgroup_space);
    auto* load = llvm::dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple() || load->getPointerAddressSpace() != ir::device_space ||
        !llvm::is_contained({8U, 16U, 32U}, load->getType()->getPrimitiveSizeInBits().getFixedValue())) {
      continue;
    }
    const Element element{load, addresses.placement(*load->getPointerOperand())};
    neighbours[{writes, element.placement.family}].try_emplace(element.placement.offset, element);
  }
  for (const auto& [key, elements] : neighbours) {
    if (llvm::any_of(elements, [](const auto& each) { return each.second.load->getAlign() >= word_bytes; }))
      continue;
    const std::size_t first = runs.size();
    for (const auto& [offset, element] : elements) {
      if (runs.size() == first || !continues(runs.back(), element)) runs.emplace_back();
      runs.back().push_back(element);
    }
  }
}

void replace(const Run& run) {
  const Element& earliest = *std::ranges::min_element(
      run, [](const Element& x, const Element& y) { return x.load->comesBefore(y.load); });
  llvm::IRBuilder<> builder(earliest.load);
  const std::int64_t length = length_of(run);
  const auto pointer_at = [&](std::int64_t offset) {
    return builder.CreatePtrAdd(
        earliest.load->getPointerOperand(),
        builder.getInt64(run.front().placement.offset - earliest.placement.offset + offset));
  };
  const bool is_invariant = llvm::all_of(
      run, [](const Element& each) { return each.load->hasMetadata(llvm::LLVMContext::MD_invariant_load); });

  llvm::SmallVector<Value*, 16> words;
  const auto slack = vector_bytes - static_cast<std::int64_t>(run.front().load->getAlign().value());
  for (std::int64_t offset = 0; offset < length + slack; offset += vector_bytes) {
    Value* pointer = pointer_at(std::min(offset, length - 1));
    pointer = builder.CreateIntrinsic(pointer->getType(), llvm::Intrinsic::ptrmask,
                                      {pointer, builder.getInt64(-vector_bytes)});
    LoadInst* vector =
        builder.CreateAlignedLoad(llvm::FixedVectorType::get(builder.getInt32Ty(), vector_bytes / word_bytes),
                                  pointer, llvm::Align(vector_bytes));
    if (is_invariant) vector->copyMetadata(*earliest.load, llvm::LLVMContext::MD_invariant_load);
    for (std::int64_t word = 0; word < vector_bytes / word_bytes; ++word)
      words.push_back(builder.CreateExtractElement(vector, word));
  }
  words.append(vector_bytes / word_bytes, builder.getInt32(0));

  Value* address = builder.CreatePtrToInt(pointer_at(0), builder.getInt32Ty());
  for (const std::size_t way : {2, 1}) {
    Value* moves = builder.CreateIsNotNull(builder.CreateAnd(address, way * word_bytes));
    for (std::size_t word = 0; word + way < words.size(); ++word)
      words[word] = builder.CreateSelect(moves, words[word + way], words[word]);
  }
  Value* bits = builder.CreateShl(address, 3);
  for (std::size_t word = 0; word + 1 < words.size(); ++word)
    words[word] = builder.CreateIntrinsic(builder.getInt32Ty(), llvm::Intrinsic::fshr,
                                          {words[word + 1], words[word], bits});

  for (const auto& [load, placement] : run) {
    const std::int64_t offset = placement.offset - run.front().placement.offset;
    builder.SetInsertPoint(load);
    Value* part = builder.CreateLShr(words[offset / word_bytes], 8 * (offset % word_bytes));
    part = builder.CreateTrunc(part, builder.getIntNTy(load->getType()->getPrimitiveSizeInBits()));
    load->replaceAllUsesWith(builder.CreateBitCast(part, load->getType()));
  }
}

}  // namespace

void load_windows(llvm::Function& function) {
  std::vector<Run> runs;
  {
    ir::AddressAnalysis addresses(function);
    const llvm::LoopInfo loops{llvm::DominatorTree(function)};
    for (llvm::BasicBlock& block : function) {
      if (loops.getLoopFor(&block)) find_runs(block, addresses, runs);
    }
  }
  std::erase_if(runs, [](const Run& run) { return run.size() < fewest_loads; });
  for (const Run& run : runs) {
    replace(run);
    for (const Element& element : run) element.load->eraseFromParent();
  }
}

}  // namespace galvan::ptx
