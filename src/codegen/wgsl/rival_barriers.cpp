#include "codegen/wgsl/rival_barriers.h"

#include <llvm/Analysis/CFG.h>

#include "codegen/wgsl/operations.h"
#include "ir/primitives.h"

namespace galvan::wgsl {
namespace {

using ir::ControlNode;

bool is_barrier(const llvm::Instruction& instruction) {
  return ir::primitive_of(instruction) == ir::Primitive::threadgroup_barrier;
}

/// None if a loop or a branch has a say in it.
std::optional<std::size_t> count_barriers(const ControlNode& node) {
  if (node.loop && node.body->has_threadgroup_barrier) return std::nullopt;
  std::size_t count = llvm::count_if(*node.block, is_barrier);
  for (const ControlNode* child : node.children) {
    if (!child->has_threadgroup_barrier) continue;
    const auto more = child->is_certain ? count_barriers(*child) : std::nullopt;
    if (!more) return std::nullopt;
    count += *more;
  }
  return count;
}

const llvm::Instruction& first_barrier(const ControlNode& node) {
  if (node.loop && node.body->has_threadgroup_barrier) return first_barrier(*node.body);
  const auto own = llvm::find_if(*node.block, is_barrier);
  if (own != node.block->end()) return *own;
  return first_barrier(**std::ranges::find_if(node.children, &ControlNode::has_threadgroup_barrier));
}

/// Whether a thread can run both siblings in one run of their parent.
bool leads_to(const ControlNode& earlier, const ControlNode& later) {
  const llvm::SmallPtrSet<llvm::BasicBlock*, 1> next_run = {earlier.parent->block};
  return llvm::isPotentiallyReachable(earlier.block, later.block, &next_run);
}

}  // namespace

std::vector<Siblings> group_rivals(const ir::Kernel& kernel, const GroupUniformity& uniformity,
                                   const ControlNode& node) {
  std::vector<Siblings> groups;
  const ControlNode* previous = nullptr;
  for (const ControlNode* const& child : node.children) {
    const bool may_be_rival = child->has_threadgroup_barrier && uniformity.is_divergent(*child);
    if (may_be_rival && previous && !leads_to(*previous, *child)) {
      Siblings& group = groups.back();
      const auto count = count_barriers(*child);
      const auto keeps_step = [&](const ControlNode* rival) {
        return count_barriers(*rival) == count && !leads_to(*rival, *child);
      };
      if (!count || group.back() != previous || !llvm::all_of(group, keeps_step)) {
        refuse_on_webgpu(kernel, first_barrier(*child),
                         "a branch at which threads may part, with a different or changing number of "
                         "barriers on each side,");
      }
      group = {group.data(), group.size() + 1};
    } else {
      groups.emplace_back(child);
    }
    if (may_be_rival) previous = child;
  }
  return groups;
}

void interleave(std::vector<Statements> sides, Statements& out) {
  std::vector<Statements> turns(1);
  for (Statements& side : sides) {
    std::size_t turn = 0;
    for (Statement& statement : side) {
      const auto* compute = std::get_if<Compute>(&statement);
      const bool ends_turn = compute && is_barrier(*compute->instruction);
      if (ends_turn) ++turn;
      if (turn == turns.size()) turns.emplace_back();
      if (!ends_turn) turns[turn].push_back(std::move(statement));
    }
  }
  for (Statements& turn : turns) {
    if (&turn != &turns.front()) out.emplace_back(FullBarrier{});
    std::ranges::move(turn, std::back_inserter(out));
  }
}

}  // namespace galvan::wgsl
