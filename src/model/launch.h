#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "galvan/limits.h"
#include "galvan/signature.h"

namespace galvan {

using limits::max_inline_bytes;
using limits::simdgroup_width;
inline constexpr std::uint32_t max_threads_per_group = limits::max_threads_per_threadgroup;
inline constexpr std::uint32_t max_threadgroup_bytes = limits::max_threadgroup_memory_bytes;

inline constexpr std::uint64_t small_buffer_limit = (1ULL << 31) - (1ULL << 20);

using Extent = std::array<std::uint32_t, 3>;

/// The threads of one launch. No extent is zero. Where `group_size` does not divide `threads`, the last group
/// of that axis is smaller, and its threads are numbered and packed into simdgroups by its own size.
struct Geometry {
  Extent threads;
  Extent group_size;
  /// `threads / group_size`, rounded up.
  Extent groups;
};

/// The most bytes that count as an inline argument: one element for a reference, a short list for a pointer.
inline std::size_t inline_capacity(const Parameter& parameter) {
  return std::max<std::size_t>(parameter.type.size, parameter.is_reference ? 0 : 96);
}

/// The parameter's bit in `LaunchFacts::inline_arguments`.
inline std::uint32_t inline_argument_bit(const Parameter& parameter) {
  return parameter.kind == ParameterKind::memory && parameter.index < 32 ? std::uint32_t{1} << parameter.index
                                                                         : 0;
}

/// What a WebGPU pipeline fixes, and other devices leave to the launch.
struct PipelineShape {
  Extent group_size = {64, 1, 1};
  /// At least what the launch adds to the kernel's own threadgroup variables, padding included.
  std::uint32_t launch_threadgroup_bytes = 0;
  /// For each parameter, the position of the first one whose argument lies in the same allocation, written
  /// or not. Empty if no two share one.
  std::vector<std::uint8_t> first_alias;
  /// Bit n is set if buffer index n is an inline integer that 8 divides. Rows of that length start at whole
  /// words, so narrow elements can be stored without atomics.
  std::uint32_t multiples_of_8 = 0;

  auto operator<=>(const PipelineShape&) const = default;
};

/// How many neighbouring groups along x and y run as one.
using Fusion = std::array<std::uint32_t, 2>;
inline constexpr Fusion no_fusion = {1, 1};

/// What lets a back end multiply larger tiles than the kernel was written for. The groups are whole, and so
/// are their simdgroups.
struct TileFacts {
  Extent group_size = {simdgroup_width, 1, 1};
  /// Of each threadgroup parameter.
  std::vector<std::uint32_t> parameter_bytes;
  /// Powers of two: those that divide the grid's groups, and how many groups can fuse with the device still
  /// busy.
  Fusion divisors = no_fusion;
  std::uint32_t most_fused = 1;
  /// The threadgroup memory that the code may use.
  std::uint32_t most_bytes = max_threadgroup_bytes;

  std::uint32_t threads() const { return group_size[0] * group_size[1] * group_size[2]; }
  auto operator<=>(const TileFacts&) const = default;
};

/// What generated code may take for granted. A kernel is compiled once for each combination that its launches
/// meet; all false is right for any launch.
struct LaunchFacts {
  /// No simdgroup has to span two rows of its group, so x rises with the lane, and y and z are uniform.
  bool lanes_in_one_row = false;
  /// No group is smaller than `group_size`.
  bool whole_groups = false;
  /// Every simdgroup has 32 threads.
  bool full_simdgroups = false;
  /// Every buffer argument starts at a multiple of 16 bytes.
  bool aligned_buffers = false;
  /// No writable buffer argument overlaps another argument.
  bool distinct_buffers = false;
  /// Every buffer argument is under `small_buffer_limit`, so 32-bit offsets reach all of it.
  bool small_buffers = false;
  /// Bit n is set if buffer index n is bound to inline bytes, at most `inline_capacity` of them.
  std::uint32_t inline_arguments = 0;
  /// Only WGSL code reads this, and it is right only for launches of this shape.
  PipelineShape shape;
  /// If not 0, every group is one thread deep and this wide, which is a power of two under 32.
  std::uint32_t narrow_row = 0;
  /// The format of each texture and the modes of each sampler, as in abi/textures.h. Empty if they may be
  /// any.
  std::vector<std::uint32_t> forms;
  /// With these, the code's static threadgroup memory includes that of its parameters.
  std::optional<TileFacts> tiling;

  auto operator<=>(const LaunchFacts&) const = default;
};

}  // namespace galvan
