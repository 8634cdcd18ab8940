#include "ir/tiling/split_variables.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

#include "ir/analysis/objects_behind.h"
#include "ir/tiling/footprints.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Of a variable's bytes times its accesses and the function's blocks.
constexpr std::uint64_t most_work = 1 << 26;
/// Splitting that nothing makes use of still costs memory.
constexpr std::uint64_t most_growth = 4;

struct Touch {
  Access access;
  Footprint footprint;
  /// Counts the stretches between barriers.
  unsigned phase = 0;
  /// It overwrites all of its footprint.
  bool kills = false;

  BasicBlock* block() const { return access.instruction().getParent(); }
};

struct Range {
  std::uint64_t begin = UINT64_MAX;
  std::uint64_t end = 0;

  bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
};

/// Sorts a variable's accesses into webs, by following each byte back from its reads to its writes.
class Webs {
 public:
  /// `touches` are in the order of each block.
  Webs(llvm::Function& function, std::uint64_t size, llvm::ArrayRef<Touch> touches)
      : touches_(touches), classes_(touches.size()) {
    for (const auto& [index, touch] : llvm::enumerate(touches)) in_block_[touch.block()].push_back(index);
    for (bool changed = true; changed;) {
      changed = false;
      for (const BasicBlock* block : llvm::post_order(&function)) changed |= walk_back(*block, size);
    }
    join_neighbours();
    join_alternatives();
  }

  unsigned web_of(unsigned touch) const { return classes_.findLeader(touch); }

  llvm::MapVector<unsigned, Range> ranges() const {
    llvm::MapVector<unsigned, Range> ranges;
    for (const auto& [index, touch] : llvm::enumerate(touches_)) {
      Range& range = ranges[web_of(index)];
      range = {std::min(range.begin, touch.footprint.begin), std::max(range.end, touch.footprint.end)};
    }
    return ranges;
  }

 private:
  /// For each byte, an access that may read its present value.
  using Readers = std::vector<unsigned>;
  static constexpr unsigned none = UINT_MAX;

  bool walk_back(const BasicBlock& block, std::uint64_t size) {
    Readers readers(size, none);
    for (const BasicBlock* successor : llvm::successors(&block)) {
      for (auto [own, later] : llvm::zip(readers, at_start_[successor])) {
        if (later != none) meet(own, later, later);
      }
    }
    for (const unsigned index : llvm::reverse(in_block_[&block])) {
      const auto& [access, footprint, phase, kills] = touches_[index];
      const auto visit = [&](std::uint64_t begin, std::uint64_t bytes) {
        for (unsigned& reader : llvm::MutableArrayRef(readers).slice(begin, bytes))
          meet(reader, index, kills ? none : access.writes ? reader : index);
      };
      if (!footprint.is_exact()) visit(footprint.begin, footprint.end - footprint.begin);
      for (const std::int64_t offset : footprint.offsets) visit(offset, *access.bytes);
    }
    const auto live = [](const Readers& each) { return each.size() - llvm::count(each, none); };
    const bool has_grown = live(readers) != live(at_start_[&block]);
    at_start_[&block] = std::move(readers);
    return has_grown;
  }

  void meet(unsigned& reader, unsigned touch, unsigned next) {
    if (reader != none && reader != touch) classes_.join(reader, touch);
    reader = next;
  }

  // The elements of one tile stay together, even if each has an access of its own.
  void join_neighbours() {
    for (const auto& [index, touch] : llvm::enumerate(touches_)) {
      for (std::size_t other = index + 1; other < touches_.size() && touches_[other].phase == touch.phase;
           ++other) {
        const Footprint& near = touches_[other].footprint;
        if (Range{near.begin, near.end}.overlaps({touch.footprint.begin, touch.footprint.end}))
          classes_.join(index, other);
      }
    }
  }

  // Those on different sides of a branch gain nothing from memory of their own.
  void join_alternatives() {
    const auto reaches = [&](unsigned from, unsigned to) {
      return llvm::isPotentiallyReachable(touches_[from].block(), touches_[to].block());
    };
    const auto all = ranges();
    for (const auto& [web, range] : all) {
      for (const auto& [other, other_range] : all) {
        if (web < other && range.overlaps(other_range) && !reaches(web, other) && !reaches(other, web))
          classes_.join(web, other);
      }
    }
  }

  llvm::ArrayRef<Touch> touches_;
  llvm::IntEqClasses classes_;
  std::map<const BasicBlock*, std::vector<unsigned>> in_block_;
  std::map<const BasicBlock*, Readers> at_start_;
};

/// Works out a pointer again, from another root.
Value* moved(Value& pointer, llvm::DenseMap<const Value*, Value*>& known) {
  if (Value* copy = known.lookup(&pointer)) return copy;
  auto& original = llvm::cast<llvm::Instruction>(pointer);
  llvm::Instruction* copy = original.clone();
  copy->insertBefore(original.getIterator());
  // On the way to the part, it may now lie outside.
  copy->dropPoisonGeneratingFlags();
  known[&pointer] = copy;
  for (llvm::Use& operand : copy->operands()) {
    if (operand->getType()->isPointerTy()) operand.set(moved(*operand, known));
  }
  return copy;
}

void split(llvm::Function& function, llvm::GlobalVariable& variable, llvm::ArrayRef<Touch> touches,
           const Budget& budget) {
  const std::uint64_t size = size_of(variable);
  if (size * (function.size() + touches.size()) > most_work) return;
  const Webs webs(function, size, touches);
  auto ranges = webs.ranges();
  std::uint64_t total = 0;
  for (auto& [web, range] : ranges) {
    range = {
        llvm::alignDown(range.begin, std::max(variable_alignment, variable.getAlign().valueOrOne().value())),
        std::min(llvm::alignTo(range.end, variable_alignment), size)};
    total += llvm::alignTo(range.end - range.begin, variable_alignment);
  }
  if (ranges.size() < 2 || total > most_growth * size ||
      threadgroup_bytes(*function.getParent()) + total > budget.threadgroup_bytes) {
    return;
  }

  llvm::IRBuilder<> builder(function.getContext());
  std::map<unsigned, llvm::DenseMap<const Value*, Value*>> pointers;
  for (const auto& [web, range] : ranges) {
    pointers[web][&variable] = builder.CreatePtrAdd(&create_variable(variable, range.end - range.begin),
                                                    builder.getInt64(-range.begin));
  }
  for (const auto& [index, touch] : llvm::enumerate(touches))
    touch.access.pointer->set(moved(**touch.access.pointer, pointers[webs.web_of(index)]));
}

}  // namespace

void split_variables(llvm::Function& function, const TileFacts& facts, const Budget& budget) {
  for (llvm::GlobalVariable& variable : function.getParent()->globals()) {
    if (as_variable(&variable)) llvm::convertUsersOfConstantsToInstructions({&variable});
  }
  const GroupFlow flow(function);
  if (!flow.is_plain()) return;

  LoopAnalyses loops(function);
  Footprints footprints(loops, facts);
  llvm::MapVector<llvm::GlobalVariable*, std::vector<Touch>> touches;
  llvm::SmallPtrSet<const Value*, 4> mixed;
  unsigned phase = 0;
  for (BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      phase += &instruction == &block.front() || is_threadgroup_barrier(instruction);
      for (const Access& access : accesses_of(instruction)) {
        const auto footprint = footprints.of(access);
        if (footprint && !footprint->variable) mixed.insert_range(objects_behind(*access.pointer));
        if (!footprint || !footprint->variable) continue;
        const bool kills = access.writes && footprint->is_exact() && flow.is_run_by_all(block);
        touches[footprint->variable].push_back({access, *footprint, phase, kills});
      }
    }
  }
  for (const auto& [variable, own] : touches) {
    if (!mixed.contains(variable)) split(function, *variable, own, budget);
  }
}

}  // namespace galvan::ir::tiling
