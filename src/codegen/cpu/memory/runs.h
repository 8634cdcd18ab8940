#pragma once

#include <optional>

#include "codegen/cpu/memory/word_order.h"
#include "ir/analysis/address/lane_pattern.h"

namespace galvan::cpu {

/// The stretches of memory that the lanes of one access cover between them. A stretch's lanes need not be
/// neighbours: in a transposed store they may lie 8 apart.
class Runs {
 public:
  /// Nothing, if they are too short to be worth an instruction each. Each lane has `words` of `word_bytes`.
  static std::optional<Runs> find(const ir::LanePattern& pattern, unsigned words, unsigned word_bytes,
                                  bool is_store);

  const ir::LanePattern& pattern() const { return pattern_; }
  unsigned count() const { return 1U << (order_.size() - contiguous_bits_); }
  bool are_few() const { return count() <= 8; }
  /// Some lanes load the same bytes.
  bool repeat() const { return order_.size() < word_order(words_).size(); }
  /// Each lane's bytes follow the last one's.
  bool is_dense() const { return count() == 1 && order_ == memory_order(words_); }

  /// Gives the address of a lane that starts one of the pattern's runs.
  using Starts = llvm::function_ref<llvm::Value*(unsigned lane)>;
  Vectors load(LaneBuilder& builder, Starts starts, const Order& to) const;
  /// `stored` is in memory order.
  void store(LaneBuilder& builder, Starts starts, const Vectors& stored, bool streams) const;

 private:
  Runs(const ir::LanePattern& pattern, unsigned words, unsigned word_bytes)
      : pattern_(pattern), words_(words), word_bytes_(word_bytes) {}

  /// A piece is a stretch, or as much of one as fills a vector.
  unsigned piece_length() const { return 1U << std::min(contiguous_bits_, lane_bits); }
  Vectors pieces(LaneBuilder& builder, Starts starts) const;

  ir::LanePattern pattern_;
  unsigned words_;
  unsigned word_bytes_;
  /// That of the words in the stretches. Its first bits run along one.
  Order order_;
  unsigned contiguous_bits_ = 0;
};

}  // namespace galvan::cpu
