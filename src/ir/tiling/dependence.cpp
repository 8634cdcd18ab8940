#include "ir/tiling/dependence.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/RegionInfo.h>
#include <llvm/Analysis/RegionIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/analysis/objects_behind.h"
#include "ir/analysis/used_primitives.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/uneven_loops.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using namespace llvm::PatternMatch;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Region;
using llvm::Value;

}  // namespace

class GroupDependence::Solver {
 public:
  Solver(GroupDependence& result, const Kernel& kernel, std::uint32_t inline_arguments, Axes fused)
      : result_(result),
        function_(*kernel.entry),
        fused_(fused),
        start_values_(kernel, inline_arguments),
        dominators_(function_),
        post_dominators_(function_) {
    frontier_.analyze(dominators_);
    regions_.recalculate(function_, &dominators_, &post_dominators_, &frontier_);
  }

  void solve() {
    for (Instruction& instruction : llvm::instructions(function_)) {
      if (is_masked_out(instruction)) settled_.insert(&instruction);
    }
    for (changed_ = true; std::exchange(changed_, false);) {
      for (Instruction& instruction : llvm::instructions(function_)) update(instruction);
      for (Region* region : serial_) spread_over(*region);
    }
    for (Region* region : serial_) {
      if (llvm::none_of(serial_, [&](Region* other) { return other != region && other->contains(region); }))
        add_to_result(*region);
    }
  }

 private:
  void raise(const Value* value, Axes axes) {
    Axes& own = result_.axes_[value];
    changed_ |= (own | axes) != own;
    own |= axes;
  }

  /// `x & ((1 << bits) - 1)`, which goes into a sum with y; or the other way round.
  bool is_masked_out(Instruction& instruction) {
    Value* position = nullptr;
    Value* mask = nullptr;
    const auto low_bits = m_CombineAnd(m_Not(m_Shl(m_AllOnes(), m_Value())), m_Value(mask));
    if (!match(&instruction, m_c_And(low_bits, m_Value(position))) || (axis_of(*position) & fused_) == 0 ||
        start_values_.axes_of(*mask) != 0U) {
      return false;
    }
    const auto has_both = [&](llvm::User* user) { return start_values_.axes_of(*user) == both_axes; };
    if (llvm::none_of(instruction.users(), has_both)) return false;
    result_.zero_masks.insert(mask);
    return true;
  }

  void update(Instruction& instruction) {
    if (settled_.contains(&instruction)) return;
    Axes axes = axis_of(instruction) & fused_;
    for (const Value* operand : instruction.operand_values()) {
      if (!llvm::isa<BasicBlock>(operand)) axes |= result_.of(operand);
    }
    if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
      if (axes != 0) part_at(*branch, axes);
      return;
    }
    raise(&instruction, axes);
    for (const Access& access : accesses_of(instruction)) {
      if (!access.writes || result_.of(&instruction) == 0) continue;
      for (const Value* object : objects_behind(*access.pointer)) {
        if (llvm::isa<llvm::AllocaInst>(object) || as_variable(object))
          raise(object, result_.of(&instruction));
      }
    }
  }

  void part_at(llvm::BranchInst& branch, Axes axes) {
    if (goes_on_with_all(branch)) return;
    Region* region = regions_.getRegionFor(branch.getParent());
    const bool surrounds_product =
        llvm::any_of(region->blocks(), [](const BasicBlock* block) { return has_product(*block); });
    if (surrounds_product && start_values_.axes_of(*branch.getCondition())) {
      result_.agreed.insert(branch.getCondition());
      settled_.insert(&branch);
      return;
    }
    if (!region->getExit() || region->getEntry()->isEntryBlock()) {
      result_.is_valid = false;
      return;
    }
    serial_.insert(region);
    raise(region->getEntry(), axes);
  }

  void spread_over(Region& region) {
    Axes axes = 0;
    for (const BasicBlock* block : region.blocks()) {
      axes |= result_.of(block);
      for (const Instruction& instruction : *block) axes |= result_.of(&instruction);
    }
    // What a phi behind the region chooses by the way through it, is chosen in each copy.
    for (const llvm::PHINode& phi : region.getExit()->phis()) {
      llvm::SmallPtrSet<const Value*, 2> choices;
      for (const auto& [value, from] : llvm::zip(phi.incoming_values(), phi.blocks())) {
        if (region.contains(from)) choices.insert(value);
      }
      if (choices.size() < 2) continue;
      for (const Value* choice : choices) axes |= result_.of(choice);
      raise(&phi, axes);
    }
    for (const BasicBlock* block : region.blocks()) {
      raise(block, axes);
      for (const Instruction& instruction : *block) raise(&instruction, axes);
    }
  }

  void add_to_result(Region& region) {
    SerialRegion& serial = result_.regions.emplace_back(region.getEntry());
    serial.blocks.insert_range(region.blocks());
    serial.axes = result_.of(serial.entry);

    // A variable that lives only within one run of the region needs no copies.
    const bool has_barrier = llvm::any_of(
        serial.blocks, [](const BasicBlock* block) { return llvm::any_of(*block, is_threadgroup_barrier); });
    if (!has_barrier || llvm::LoopInfo(dominators_).getLoopFor(region.getExit())) return;
    llvm::MapVector<const Value*, bool> is_local;
    for (Instruction& instruction : llvm::instructions(function_)) {
      for (const Access& access : accesses_of(instruction)) {
        for (const Value* object : objects_behind(*access.pointer)) {
          if (as_variable(object))
            is_local.try_emplace(object, true).first->second &=
                serial.blocks.contains(instruction.getParent());
        }
      }
    }
    for (const auto& [variable, local] : is_local) {
      if (local) result_.set(variable, 0);
      serial.shares_variable |= local;
    }
  }

  GroupDependence& result_;
  llvm::Function& function_;
  Axes fused_;
  StartValues start_values_;
  llvm::DominatorTree dominators_;
  llvm::PostDominatorTree post_dominators_;
  llvm::DominanceFrontier frontier_;
  llvm::RegionInfo regions_;
  llvm::SetVector<Region*> serial_;
  /// What an assumption makes the same in all groups.
  llvm::SmallPtrSet<const Instruction*, 8> settled_;
  bool changed_ = false;
};

GroupDependence::GroupDependence(const Kernel& kernel, std::uint32_t inline_arguments, Axes fused) {
  Solver(*this, kernel, inline_arguments, fused).solve();
}

}  // namespace galvan::ir::tiling
