#include "codegen/ptx/warp_barriers.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "codegen/ptx/warp.h"
#include "ir/analysis/objects_behind.h"
#include "ir/kernel.h"

namespace galvan::ptx {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// Each member is a set of memories.
struct Effects {
  static constexpr unsigned threadgroup = 1;
  static constexpr unsigned device = 2;
  static constexpr unsigned both = threadgroup | device;

  unsigned touches = 0;
  unsigned writes = 0;

  static Effects of(const Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (!instruction.mayReadOrWriteMemory() ||
        instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
        (call && call->onlyAccessesInaccessibleMemory())) {
      return {};
    }
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
    if (call && call->onlyAccessesArgMemory() && call->arg_size() == 1) pointer = call->getArgOperand(0);
    // The parameter block and private arrays are a lane's own.
    if (pointer && llvm::all_of(ir::objects_behind(pointer), llvm::IsaPred<llvm::Argument, llvm::AllocaInst>))
      return {};
    // Another warp may take it as a sign that any memory is ready.
    if (instruction.isAtomic() || instruction.isVolatile()) return {both, both};
    const unsigned space = pointer ? pointer->getType()->getPointerAddressSpace() : ir::thread_space;
    const unsigned memories = space == ir::threadgroup_space ? threadgroup
                              : space == ir::device_space    ? device
                                                             : both;
    return {memories, instruction.mayWriteToMemory() ? memories : 0};
  }

  Effects operator|(const Effects& other) const { return {touches | other.touches, writes | other.writes}; }
  bool operator==(const Effects&) const = default;
};

/// For each barrier of a warp, what reaches it in the direction that `walk` and `next` give.
llvm::DenseMap<Instruction*, Effects> find_effects(llvm::Function& function, auto walk, auto next) {
  llvm::DenseMap<Instruction*, Effects> at_barrier;
  llvm::DenseMap<const BasicBlock*, Effects> on_entry;
  llvm::SmallVector<BasicBlock*> pending(llvm::make_pointer_range(function));
  while (!pending.empty()) {
    BasicBlock* block = pending.pop_back_val();
    Effects effects = on_entry[block];
    for (Instruction& instruction : walk(*block)) {
      if (is_threadgroup_barrier(instruction)) {
        effects = {};
      } else if (is_warp_barrier(instruction)) {
        at_barrier[&instruction] = effects;
      } else {
        effects = effects | Effects::of(instruction);
      }
    }
    for (BasicBlock* other : next(block)) {
      Effects& known = on_entry[other];
      if (const Effects more = known | effects; std::exchange(known, more) != more) pending.push_back(other);
    }
  }
  return at_barrier;
}

llvm::DenseMap<Instruction*, Effects> find_earlier_effects(llvm::Function& function) {
  return find_effects(
      function, [](BasicBlock& block) { return llvm::make_range(block.begin(), block.end()); },
      [](BasicBlock* block) { return llvm::successors(block); });
}

}  // namespace

llvm::DenseSet<const Instruction*> warp_barriers_open_to_loads(llvm::Function& function) {
  llvm::DenseSet<const Instruction*> open;
  if (llvm::none_of(llvm::instructions(function), is_warp_barrier)) return open;
  for (const auto& [barrier, before] : find_earlier_effects(function)) {
    if ((before.writes & Effects::device) == 0) open.insert(barrier);
  }
  return open;
}

void drop_warp_barriers(llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), is_warp_barrier)) return;
  const auto earlier = find_earlier_effects(function);
  const auto later = find_effects(
      function, [](BasicBlock& block) { return llvm::reverse(block); },
      [](BasicBlock* block) { return llvm::predecessors(block); });
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (const auto& [barrier, before] : earlier) {
    const Effects after = later.at(barrier);
    const llvm::Loop* loop = loops.getLoopFor(barrier->getParent());
    // In such a loop it may be what keeps a read of another warp's flag from being hoisted.
    const bool may_wait =
        loop && before.touches != 0 && llvm::none_of(loop->blocks(), [](const BasicBlock* block) {
          return llvm::any_of(*block, is_threadgroup_barrier);
        });
    if (!may_wait && ((before.writes & after.touches) | (before.touches & after.writes)) == 0)
      barrier->eraseFromParent();
  }
}

}  // namespace galvan::ptx
