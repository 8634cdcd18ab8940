#include "ir/tiling/pad_variables.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/analysis/objects_behind.h"
#include "ir/tiling/bank_conflicts.h"
#include "ir/tiling/bit_sums.h"
#include "ir/tiling/footprints.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using llvm::Value;
using Gaps = std::vector<Gap>;

constexpr std::size_t most_gaps = 3;
constexpr std::size_t most_periods = 8;
/// What a gap must leave of the cycles, and what all may make of the size.
constexpr double most_cycles = 0.92;
constexpr double most_growth = 1.35;

struct Touch {
  Access access;
  std::vector<std::int64_t> offsets;
};

/// How far the gaps move an access. None if that is no such sum, or if they cut it in two.
std::optional<BitSum> shift_of(const Touch& touch, const Gaps& gaps) {
  std::vector<std::int64_t> distances;
  for (const std::int64_t offset : touch.offsets) {
    std::int64_t first = offset;
    std::int64_t last = offset + static_cast<std::int64_t>(touch.access.bytes.value_or(1)) - 1;
    for (const Gap& gap : gaps) {
      if (first / gap.period != last / gap.period) return std::nullopt;
      first = gap.moved(first);
      last = gap.moved(last);
    }
    distances.push_back(first - offset);
  }
  return BitSum::of(distances);
}

std::int64_t padded(std::int64_t size, const Gaps& gaps) {
  for (const Gap& gap : gaps) size = gap.moved(size - 1) + 1;
  return size;
}

/// Adds the gap that saves most, for as long as one does.
Gaps choose_gaps(const BankModel& banks, llvm::ArrayRef<Touch> touches, std::int64_t size,
                 std::int64_t most_size) {
  Gaps best;
  for (std::size_t count = 0; best.size() == count && count < most_gaps; ++count) {
    Gaps gaps = best;
    double bar = static_cast<double>(banks.cycles(gaps)) * most_cycles;
    const std::set<std::int64_t> periods = banks.conflicting_strides(gaps);
    gaps.emplace_back();
    for (const std::int64_t period : llvm::make_range(
             periods.begin(), std::next(periods.begin(), std::min(periods.size(), most_periods)))) {
      for (const std::int64_t bytes : {16, 32, 64}) {
        gaps.back() = {period, bytes};
        const auto cycles = static_cast<double>(banks.cycles(gaps));
        if (cycles < bar && padded(size, gaps) <= most_size &&
            llvm::all_of(touches, [&](const Touch& touch) { return shift_of(touch, gaps).has_value(); })) {
          best = gaps;
          bar = cycles;
        }
      }
    }
  }
  return best;
}

}  // namespace

void pad_variables(llvm::Function& function, const TileFacts& facts, const Budget& budget) {
  if (!GroupFlow(function).is_plain()) return;
  LoopAnalyses analyses(function);
  Footprints footprints(analyses, facts);
  llvm::MapVector<llvm::GlobalVariable*, std::vector<Touch>> touches;
  std::map<const llvm::GlobalVariable*, BankModel> models;
  llvm::SmallPtrSet<const Value*, 4> fixed;
  unsigned batch = 0;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      batch += &instruction == &block.front() || is_threadgroup_barrier(instruction) ? 2 : 0;
      for (const Access& access : accesses_of(instruction)) {
        const auto footprint = footprints.of(access);
        if (!footprint) continue;
        if (!footprint->is_exact()) {
          fixed.insert_range(objects_behind(*access.pointer));
          continue;
        }
        touches[footprint->variable].push_back({access, footprint->offsets});
        BankModel& model = models.try_emplace(footprint->variable, budget).first->second;
        if (analyses.loops.getLoopFor(&block))
          model.add(batch + (access.writes ? 1 : 0), footprint->offsets,
                    static_cast<std::int64_t>(access.bytes.value_or(0)));
      }
    }
  }

  BitSumBuilder sums(function);
  for (const auto& [variable, own] : touches) {
    if (fixed.contains(variable) || variable->getAlign().valueOrOne() > variable_alignment) continue;
    const auto size = static_cast<std::int64_t>(size_of(*variable));
    const std::int64_t spare = static_cast<std::int64_t>(budget.threadgroup_bytes) -
                               static_cast<std::int64_t>(threadgroup_bytes(*function.getParent()));
    const Gaps gaps = choose_gaps(
        models.at(variable), own, size,
        std::min<std::int64_t>({static_cast<std::int64_t>(static_cast<double>(size) * most_growth),
                                size + spare, max_threadgroup_bytes}));
    if (gaps.empty()) continue;
    for (const Touch& touch : own) {
      llvm::IRBuilder<> builder(&touch.access.instruction());
      touch.access.pointer->set(
          sums.advance(builder, *touch.access.pointer, shift_of(touch, gaps).value_or(BitSum{})));
    }
    variable->replaceAllUsesWith(
        &create_variable(*variable, llvm::alignTo(padded(size, gaps), variable_alignment)));
  }
}

}  // namespace galvan::ir::tiling
