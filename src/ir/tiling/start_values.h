#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "ir/kernel.h"

namespace galvan::ir::tiling {

/// Bit 0 stands for the grid's x, and bit 1 for its y.
using Axes = unsigned;
inline constexpr Axes both_axes = 3;

/// If it is a group's position along x or y, that axis. Otherwise 0.
Axes axis_of(const llvm::Value& value);

/// Finds the values that are the same in all threads of a group, and can be worked out as it starts.
class StartValues {
 public:
  /// `inline_arguments` is as in LaunchFacts.
  StartValues(const Kernel& kernel, std::uint32_t inline_arguments);

  /// The axes that it hangs on. None if it is no such value.
  std::optional<Axes> axes_of(llvm::Value& value);

 private:
  std::optional<Axes> infer(llvm::Value& value);
  bool is_launch_value(const llvm::LoadInst& load) const;

  const Kernel& kernel_;
  /// Parameters that are sure to have a first element.
  llvm::SmallPtrSet<const llvm::Value*, 8> readable_;
  llvm::DenseMap<const llvm::Value*, std::optional<Axes>> known_;
};

}  // namespace galvan::ir::tiling
