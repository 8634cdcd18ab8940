#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "codegen/cpu/memory/word_order.h"
#include "codegen/cpu/processor.h"

namespace galvan::cpu {

/// A load whose lanes lie close together at fixed offsets with gaps, as in an array of small structs. All
/// bytes from the first lane's to the last's are read as whole vectors, and the words are picked out by
/// permutations.
class WindowLoad {
 public:
  /// None unless the window is of 64 to 512 bytes, and all lies at even offsets. Without AVX-512, whose
  /// permutations reach across two vectors, the words must also be of 4 bytes or more and fill a quarter of
  /// it.
  static std::optional<WindowLoad> plan(std::span<const std::int64_t> offsets, unsigned words,
                                        unsigned word_bytes, const VectorUnit& vector_unit);

  /// In word order. The offsets count from `origin`, and the whole window must be readable.
  Vectors emit(LaneBuilder& builder, llvm::Value* origin) const;

  std::span<const std::int64_t> offsets;
  unsigned words;
  unsigned word_bytes;
  /// What the permutations move: the word's size, or less if an offset is no multiple of that.
  unsigned unit_bytes;
  std::int64_t start;
  std::int64_t end;
};

}  // namespace galvan::cpu
