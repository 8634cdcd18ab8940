#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>

#include "ir/tiling/budget.h"

/// Threadgroup memory has 32 banks of four bytes, and each gives one word in a cycle.
namespace galvan::ir::tiling {

inline constexpr std::int64_t bank_period = 128;

/// `bytes` behind each `period`. Both are multiples of 16, so that vectors stay whole and aligned.
struct Gap {
  std::int64_t period = 0;
  std::int64_t bytes = 0;

  std::int64_t moved(std::int64_t offset) const { return offset + (offset / period * bytes); }
};

/// Counts the cycles that one simdgroup's accesses to a variable take.
class BankModel {
 public:
  explicit BankModel(const Budget& budget) : lane_bits_(budget.lane_bits) {}

  /// `offsets` has each lane's. Accesses of one `batch` are taken to merge, as far as they are neighbours.
  void add(unsigned batch, std::span<const std::int64_t> offsets, std::int64_t bytes);

  std::uint64_t cycles(std::span<const Gap> gaps) const;
  /// The shortest ways between lanes that meet in a bank, with these gaps in place.
  std::set<std::int64_t> conflicting_strides(std::span<const Gap> gaps) const;

 private:
  /// In the hardware's order.
  using Lanes = std::array<std::int64_t, simdgroup_width>;

  template <class Visit>
  void for_each_cycle(std::span<const Gap> gaps, Visit visit) const;

  std::array<unsigned, matrix::lane_bit_count> lane_bits_;
  /// By their batch and the vector of 16 bytes that each lane's lie in: one's offsets, and the bytes of all.
  std::map<std::pair<unsigned, Lanes>, std::pair<Lanes, std::int64_t>> merged_;
};

}  // namespace galvan::ir::tiling
