#include "ir/tiling/fuse_groups.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>

#include "ir/analysis/used_primitives.h"
#include "ir/primitives.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/loop_demand.h"
#include "ir/tiling/replicate.h"
#include "ir/tiling/uneven_loops.h"
#include "ir/tiling/variables.h"
#include "ir/transforms/gather_allocas.h"

namespace galvan::ir::tiling {
namespace {

/// Beyond this, compiling takes seconds.
constexpr std::uint64_t most_instructions = 24000;
constexpr std::uint64_t most_added_private_bytes = 1024;
/// What a larger fusion must leave of a smaller one's traffic, to be worth its registers.
constexpr double most_traffic = 0.9;

Axes axes_of(const Fusion& fusion) {
  return (fusion[0] > 1 ? 1 : 0) | (fusion[1] > 1 ? 2 : 0);
}

/// For each group. None if the fusion is over the budget.
std::optional<double> traffic_of(llvm::Function& function, llvm::ArrayRef<const llvm::Loop*> loops,
                                 const GroupDependence& dependence, const Fusion& fusion,
                                 const Budget& budget) {
  const auto copies = [&](const llvm::Value& value) { return copies_along(fusion, dependence.of(&value)); };
  std::uint64_t instructions = 0;
  std::uint64_t added_private_bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    instructions += copies(instruction);
    if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      added_private_bytes +=
          (copies(*array) - 1) *
          array->getAllocationSize(function.getDataLayout()).value_or(llvm::TypeSize::getZero());
  }
  std::uint64_t memory = threadgroup_bytes(*function.getParent());
  for (const llvm::GlobalVariable& variable : function.getParent()->globals())
    memory += (copies(variable) - 1) *
              llvm::alignTo(size_of(variable),
                            std::max(variable.getAlign().valueOrOne().value(), variable_alignment));
  bool fits = dependence.is_valid && instructions <= most_instructions &&
              added_private_bytes <= most_added_private_bytes && memory <= budget.threadgroup_bytes;

  std::uint64_t traffic = 0;
  for (const llvm::Loop* loop : loops) {
    const LoopDemand demand = LoopDemand::of(*loop, copies);
    traffic += demand.traffic;
    // A loop that the groups run in turn holds only one group's values.
    if (dependence.of(loop->getHeader()) == 0)
      fits &= demand.sums <= budget.sum_bytes &&
              demand.sums + demand.temporaries + demand.staged <= budget.register_bytes;
  }
  if (!fits && axes_of(fusion) != 0) return std::nullopt;
  return static_cast<double>(traffic) / (fusion[0] * fusion[1]);
}

/// The loops of products that do most of the work. Beside one that the whole group runs, any other is for
/// edges.
std::vector<const llvm::Loop*> main_loops(llvm::Function& function, const llvm::LoopInfo& loops) {
  const GroupFlow flow(function);
  std::vector<const llvm::Loop*> of_group;
  std::vector<const llvm::Loop*> others;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (has_product(*loop) && !is_rest(*loop))
      (flow.is_run_by_all(*loop->getHeader()) ? of_group : others).push_back(loop);
  }
  return of_group.empty() ? others : of_group;
}

void show_whole_grid(llvm::Function& function, const Fusion& fusion) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto primitive = primitive_of(instruction);
    if (primitive != Primitive::groups_per_grid && primitive != Primitive::threads_per_grid) continue;
    const std::uint32_t axis = constant_argument(llvm::cast<llvm::CallBase>(instruction), 0);
    if (axis >= fusion.size() || fusion[axis] == 1) continue;
    llvm::IRBuilder<> builder(instruction.getNextNode());
    llvm::Value* whole = builder.CreateNUWMul(&instruction, builder.getInt32(fusion[axis]));
    instruction.replaceUsesWithIf(whole, [&](const llvm::Use& use) { return use.getUser() != whole; });
  }
}

void isolate_branches(llvm::Function& function) {
  gather_allocas(function);
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    if (block.getTerminator()->getNumSuccessors() > 1) block.splitBasicBlock(block.getTerminator());
  }
}

}  // namespace

Fusion fuse_groups(Kernel& kernel, const TileFacts& launch, std::uint32_t inline_arguments,
                   const Budget& budget) {
  llvm::Function& function = *kernel.entry;
  if (launch.most_fused == 1 || !GroupFlow(function).is_plain()) return no_fusion;
  for (llvm::GlobalVariable& variable : kernel.module->globals()) {
    if (as_variable(&variable)) llvm::convertUsersOfConstantsToInstructions({&variable});
  }
  isolate_branches(function);

  const llvm::LoopInfo all_loops{llvm::DominatorTree(function)};
  const auto loops = main_loops(function, all_loops);
  std::map<Axes, GroupDependence> dependences;
  Fusion best = no_fusion;
  double least = std::numeric_limits<double>::infinity();
  for (std::uint32_t count = 1; count <= launch.most_fused; count *= 2) {
    double bar = least * most_traffic;
    for (std::uint32_t x = 1; x <= std::min(count, launch.divisors[0]); x *= 2) {
      const Fusion fusion{x, count / x};
      if (fusion[1] > launch.divisors[1]) continue;
      const Axes axes = axes_of(fusion);
      const auto& dependence = dependences.try_emplace(axes, kernel, inline_arguments, axes).first->second;
      if (const auto traffic = traffic_of(function, loops, dependence, fusion, budget);
          traffic && *traffic < bar) {
        best = fusion;
        least = bar = *traffic;
      }
    }
  }
  if (best != no_fusion) {
    replicate(function, dependences.at(axes_of(best)), best);
    show_whole_grid(function, best);
  }
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function))
    llvm::MergeBlockIntoPredecessor(&block);
  return best;
}

}  // namespace galvan::ir::tiling
