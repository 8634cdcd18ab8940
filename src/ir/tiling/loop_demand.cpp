#include "ir/tiling/loop_demand.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DataLayout.h>

#include "ir/matrix/operations.h"
#include "ir/tiling/accesses.h"

namespace galvan::ir::tiling {
namespace {

bool starts_sum(const matrix::Product& product) {
  return llvm::all_of(matrix::inserted_elements(*product.c()), [](const llvm::Value* element) {
    return llvm::isa_and_nonnull<llvm::Constant>(element);
  });
}

}  // namespace

LoopDemand LoopDemand::of(const llvm::Loop& loop,
                          llvm::function_ref<std::uint64_t(const llvm::Value&)> copies) {
  LoopDemand demand;
  llvm::SmallPtrSet<const llvm::Value*, 32> kept;
  const auto keep = [&](const llvm::Value& value) {
    const bool holds_floats = value.getType()->isFPOrFPVectorTy() || value.getType()->isStructTy();
    if (holds_floats && kept.insert(&value).second)
      demand.sums += copies(value) * loop.getHeader()->getDataLayout().getTypeStoreSize(value.getType());
  };
  llvm::for_each(loop.getHeader()->phis(), keep);
  bool stages = false;
  for (llvm::BasicBlock* block : loop.blocks()) {
    const bool is_own = llvm::none_of(loop, [&](const llvm::Loop* inner) { return inner->contains(block); });
    for (llvm::Instruction& instruction : *block) {
      for (const llvm::Value* operand : instruction.operand_values()) {
        const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
        if (source && !loop.contains(source) && !llvm::isa<llvm::PHINode>(instruction)) keep(*source);
      }
      const auto* product = llvm::dyn_cast<matrix::Product>(&instruction);
      if (product && starts_sum(*product))
        demand.temporaries += 2 * copies(*product) * matrix::Type::of(*product)->size() * sizeof(float);
      for (const Access& access : accesses_of(instruction)) {
        const std::uint64_t bytes = copies(instruction) * access.bytes.value_or(0);
        const bool is_buffer = access.is_in_buffer();
        demand.traffic += is_buffer || access.writes ? 2 * bytes : bytes;
        if (is_buffer && !access.writes && is_own) demand.staged += bytes;
        stages |= !is_buffer && access.writes && !instruction.isVolatile();
      }
    }
  }
  if (!stages) demand.staged = 0;
  return demand;
}

}  // namespace galvan::ir::tiling
