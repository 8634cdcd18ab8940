#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <optional>
#include <span>

#include "galvan/queue.h"
#include "model/launch.h"

namespace galvan::detail {

class PipelineState;

/// What one parameter gets: a buffer, inline bytes or threadgroup memory. It points into the caller's
/// argument.
struct Binding {
  std::span<const std::byte> inline_bytes() const {
    return number_size != 0 ? std::span(number).first(number_size) : bytes;
  }

  bool is_bound = false;
  const Buffer* buffer = nullptr;
  std::span<const std::byte> bytes;
  std::array<std::byte, 8> number{};
  std::size_t number_size = 0;
  std::size_t threadgroup_bytes = 0;
};

using Bindings = llvm::SmallVector<Binding, 8>;

/// A launch that fits its kernel's signature and the limits.
struct CheckedLaunch {
  CheckedLaunch(const Geometry& threads, std::span<const Buffer> indirect)
      : geometry(threads), indirect_buffers(indirect) {}

  /// Bound and indirect ones.
  template <typename Function>
  void for_each_buffer(Function visit) const {
    for (const Binding& binding : bindings) {
      if (binding.buffer != nullptr) visit(*binding.buffer);
    }
    for (const Buffer& buffer : indirect_buffers) visit(buffer);
  }

  Geometry geometry;
  /// One for each parameter.
  Bindings bindings;
  std::span<const Buffer> indirect_buffers;
};

/// What the caller asked for.
struct LaunchRequest {
  std::span<const Argument> arguments;
  Size grid;
  bool grid_counts_groups = false;
  Size threadgroup;
  std::span<const Buffer> indirect_buffers;
};

/// Throws `invalid_dispatch`. Gives none for an empty grid.
std::optional<CheckedLaunch> check_launch(const PipelineState& pipeline, const Device& queue_device,
                                          const LaunchRequest& request);

/// Where the launch-sized memory of `parameter` starts, if `used` bytes of threadgroup memory come before it.
std::uint64_t threadgroup_offset(const Parameter& parameter, std::uint64_t used);

}  // namespace galvan::detail
