#pragma once

#include <span>
#include <vector>

#include "execution/commands.h"
#include "galvan/bound_launch.h"

namespace galvan::metal_api {

/// Dispatches of a concurrent encoder that have no barrier between them, and are to start together.
class Gathering {
 public:
  /// Not if one of two that have the same binding may write through it. That is how a forgotten barrier
  /// mostly looks, and Apple's GPUs often forgive one.
  bool admits(std::span<const Parameter> parameters, std::span<const Binding> arguments) const;
  void add(BoundLaunch& launch, std::span<const Parameter> parameters, std::span<const Binding> arguments);
  bool has(const BoundLaunch& launch) const;
  /// Leaves it empty, also if it throws.
  void start(const Queue& queue);

 private:
  struct Place {
    const Memory* memory;
    std::size_t offset;
    bool is_writable;
  };

  std::vector<BoundLaunch*> launches_;
  std::vector<Place> places_;
};

}  // namespace galvan::metal_api
