#pragma once

#include <array>
#include <compare>
#include <optional>
#include <vector>

#include "ir/matrix/layout.h"
#include "ir/tiling/bit_sums.h"

namespace galvan::ir::tiling {

/// Where an element lies in a buffer: so many times a row length that the launch gives, and so many bytes.
struct Place {
  std::int64_t rows = 0;
  std::int64_t bytes = 0;

  auto operator<=>(const Place&) const = default;
};

/// The two elements of a tile that each thread of a group holds.
using TilePlaces = std::vector<std::array<Place, matrix::fragment_size>>;

/// How a group brings tiles from a buffer into threadgroup memory. There each distinct tile is a block of its
/// own, with its lines in the order in which they are multiplied.
struct StagingPlan {
  static constexpr std::int64_t piece_bytes = 16;

  /// Each thread copies one piece, and neighbours take neighbouring ones.
  struct Copy {
    BitSum rows;
    BitSum bytes;
    /// For each of the piece's elements.
    std::vector<BitSum> slots;
  };

  std::int64_t size = 0;
  std::vector<Copy> copies;
  /// For each tile, where a thread finds its elements.
  std::vector<std::array<BitSum, matrix::fragment_size>> slots;

  /// None unless any two tiles are the same or apart, and all make whole pieces that the threads share
  /// evenly.
  static std::optional<StagingPlan> of(llvm::ArrayRef<TilePlaces> tiles, std::int64_t element_bytes);
};

}  // namespace galvan::ir::tiling
