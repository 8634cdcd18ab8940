#include "codegen/cpu/memory/shared_runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/Module.h>

#include "codegen/cpu/memory/lane_copies.h"
#include "codegen/cpu/memory/private_memory.h"
#include "codegen/cpu/memory/runs.h"
#include "codegen/cpu/vectorize/lane_builder.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::cpu {
namespace {

using llvm::Value;

constexpr std::size_t many_in_thread = 128;
constexpr std::size_t many_in_loop = 32;
constexpr llvm::Align table_alignment = llvm::Align::Constant<32>();

enum Parameter : unsigned { packed, base, offsets, mask, position, limit };

Value* can_use_runs(LaneBuilder& builder, llvm::Function& function, const Runs& runs, const LaneCopy& copy) {
  Value* lanes = load_offsets(builder, copy);
  Value* is_regular =
      builder.CreateAnd(builder.is_full({function.getArg(mask)}), builder.follows(lanes, runs.pattern()));
  if (copy.bound_bits == 0) return is_regular;
  return builder.CreateAnd(is_regular, builder.CreateIsNull(find_strays(builder, copy, lanes)));
}

void move_runs(LaneBuilder& builder, llvm::Function& function, const Runs& runs, const LaneCopy& copy) {
  llvm::Type* offset_type = builder.getIntNTy(copy.offset_bits);
  llvm::Type* type = LaneBuilder::wide(builder.getIntNTy(8 * copy.bytes));
  const auto start = [&](unsigned lane) {
    Value* offset = builder.CreateConstGEP1_32(offset_type, function.getArg(offsets), lane);
    return builder.CreatePtrAdd(function.getArg(base), builder.CreateLoad(offset_type, offset));
  };
  const auto place_of = [&](unsigned word) {
    return builder.CreateConstGEP1_32(type, function.getArg(packed), word);
  };
  if (copy.is_store) {
    Vectors words;
    for (unsigned word = 0; word < copy.words; ++word)
      words.push_back(builder.CreateAlignedLoad(type, place_of(word), table_alignment));
    return runs.store(builder, start, to_memory_order(builder, words), false);
  }
  for (const auto& [word, vector] : llvm::enumerate(runs.load(builder, start, word_order(copy.words))))
    builder.CreateAlignedStore(vector, place_of(word), table_alignment);
}

}  // namespace

llvm::DenseSet<const llvm::BasicBlock*> find_crowded_blocks(ir::AddressAnalysis& addresses) {
  const llvm::LoopInfo& loops = addresses.tree().loops();
  llvm::DenseMap<const llvm::Loop*, std::size_t> counts;
  std::size_t total = 0;
  for (llvm::BasicBlock* block : addresses.tree().blocks()) {
    const std::size_t count = llvm::count_if(*block, [&](llvm::Instruction& access) {
      return ir::pointer_operand_index(access) >= 0 && !is_interleaved_access(access) &&
             !addresses.is_uniform(*ir::address_of(access).offset);
    });
    counts[loops.getLoopFor(block)] += count;
    total += count;
  }
  llvm::DenseSet<const llvm::BasicBlock*> crowded;
  for (const llvm::BasicBlock* block : addresses.tree().blocks()) {
    if (total > many_in_thread && counts[loops.getLoopFor(block)] > many_in_loop) crowded.insert(block);
  }
  return crowded;
}

llvm::Function* run_copy_function(LaneBuilder& builder, const Runs& runs, const LaneCopy& copy) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::Function* by_lanes = lane_copy_function(module, copy);
  const std::string name = fmt::format("{}_in_runs_of_{}_at_{}", by_lanes->getName().str(),
                                       runs.pattern().run, fmt::join(runs.pattern().offsets, "_"));
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::Function* function =
      llvm::Function::Create(by_lanes->getFunctionType(), llvm::Function::InternalLinkage, name, module);
  function->copyAttributesFrom(by_lanes);

  const llvm::IRBuilderBase::InsertPointGuard guard(builder);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", function));
  builder.SetCurrentDebugLocation({});
  builder.choose(
      can_use_runs(builder, *function, runs, copy),
      [&] {
        move_runs(builder, *function, runs, copy);
        return Vectors{};
      },
      [&] {
        builder.CreateCall(by_lanes, Vectors(llvm::make_pointer_range(function->args())));
        return Vectors{};
      });
  builder.CreateRetVoid();
  return function;
}

}  // namespace galvan::cpu
