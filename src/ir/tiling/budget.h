#pragma once

#include <array>
#include <cstdint>

#include "ir/matrix/layout.h"

/// Kernels are written for Apple's 32 KiB of threadgroup memory and few registers. The passes of this folder
/// make larger tiles of theirs, where the launch has `TileFacts`.
namespace galvan::ir::tiling {

/// What a back end has to spend.
struct Budget {
  /// Of each thread, for the floats that a loop of products carries, and for those and its loads together.
  std::uint64_t sum_bytes = 0;
  std::uint64_t register_bytes = 0;
  /// Of the whole group.
  std::uint64_t threadgroup_bytes = 0;
  /// The bits of a lane's number, starting with the one that parts the hardware's nearest neighbours.
  std::array<unsigned, matrix::lane_bit_count> lane_bits{0, 1, 2, 3, 4};
};

}  // namespace galvan::ir::tiling
