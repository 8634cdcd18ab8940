#include "ir/tiling/bank_conflicts.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace galvan::ir::tiling {
namespace {

constexpr std::int64_t word_bytes = 4;
constexpr std::int64_t vector_bytes = 16;

}  // namespace

void BankModel::add(unsigned batch, std::span<const std::int64_t> offsets, std::int64_t bytes) {
  Lanes lanes{};
  Lanes vectors{};
  for (unsigned lane = 0; lane < simdgroup_width; ++lane) {
    unsigned own = 0;
    for (unsigned bit = 0; bit < lane_bits_.size(); ++bit) own |= (lane >> bit & 1) << lane_bits_[bit];
    lanes[lane] = offsets[own];
    vectors[lane] = offsets[own] / vector_bytes;
  }
  merged_.try_emplace({batch, vectors}, lanes, 0).first->second.second += bytes;
}

/// Gives `visit` the elements that the hardware asks for together, by their banks.
template <class Visit>
void BankModel::for_each_cycle(std::span<const Gap> gaps, Visit visit) const {
  for (const auto& [key, access] : merged_) {
    const auto& [lanes, bytes] = access;
    const std::int64_t width = std::bit_floor<std::uint64_t>(std::clamp(bytes, word_bytes, vector_bytes));
    const std::int64_t together = bank_period / width;
    for (std::int64_t first = 0; first < simdgroup_width; first += together) {
      std::map<std::int64_t, std::set<std::int64_t>> banks;
      for (std::int64_t offset : std::span(lanes).subspan(first, together)) {
        for (const Gap& gap : gaps) offset = gap.moved(offset);
        banks[offset % bank_period / width].insert(offset / width * width);
      }
      visit(banks);
    }
  }
}

std::uint64_t BankModel::cycles(std::span<const Gap> gaps) const {
  std::uint64_t total = 0;
  for_each_cycle(gaps, [&](const auto& banks) {
    std::size_t most = 0;
    for (const auto& [bank, elements] : banks) most = std::max(most, elements.size());
    total += most;
  });
  return total;
}

std::set<std::int64_t> BankModel::conflicting_strides(std::span<const Gap> gaps) const {
  std::set<std::int64_t> strides;
  for_each_cycle(gaps, [&](const auto& banks) {
    for (const auto& [bank, elements] : banks) {
      if (elements.size() > 1) strides.insert(*std::next(elements.begin()) - *elements.begin());
    }
  });
  return strides;
}

}  // namespace galvan::ir::tiling
