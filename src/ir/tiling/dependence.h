#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include <vector>

#include "ir/tiling/start_values.h"

namespace galvan::ir::tiling {

/// Blocks with one way in and one way out, in which neighbouring groups may go different ways.
struct SerialRegion {
  llvm::BasicBlock* entry = nullptr;
  llvm::SetVector<llvm::BasicBlock*> blocks;
  /// Those of all its blocks and instructions.
  Axes axes = 0;
  /// Its groups take turns with a threadgroup variable, so a barrier must part them.
  bool shares_variable = false;
};

/// Says along which of the `fused` axes each value, write and variable may differ from one group to the next.
/// The kernel must be plain, and each conditional branch alone in its block.
///
/// The answers hold where the launch meets two kinds of assumption, whose values can be worked out as the
/// kernel starts.
class GroupDependence {
 public:
  GroupDependence(const Kernel& kernel, std::uint32_t inline_arguments, Axes fused);

  Axes of(const llvm::Value* value) const { return axes_.lookup(value); }
  void set(const llvm::Value* value, Axes axes) { axes_[value] = axes; }

  /// False if groups may part for good.
  bool is_valid = true;
  /// None lies in another.
  std::vector<SerialRegion> regions;

  /// Conditions of the branches around products, such as a test for the edge of a matrix. All groups are
  /// assumed to agree on them.
  llvm::SetVector<llvm::Value*> agreed;
  /// Masks by which a launch can move bits from one of a group's coordinates to the other. They are assumed
  /// to be zero.
  llvm::SetVector<llvm::Value*> zero_masks;

 private:
  class Solver;

  llvm::DenseMap<const llvm::Value*, Axes> axes_;
};

}  // namespace galvan::ir::tiling
