#pragma once

#include "ir/analysis/uniformity.h"

namespace galvan::ir::tiling {

/// How a group's threads go through a function, whose control flow must be canonical.
class GroupFlow {
 public:
  explicit GroupFlow(llvm::Function& function)
      : tree_(function), uniformity_(Uniformity::across_simdgroups(tree_)) {}

  /// All threads of the group run the block equally often.
  bool is_run_by_all(const llvm::BasicBlock& block) const;

  /// So they do with each block that has a barrier.
  bool meets_at_barriers() const;

  /// All threads have the same value.
  bool is_shared(llvm::Value& value) const { return uniformity_.is_uniform(value); }

  /// What all passes here ask of a kernel: its threads work together only through barriers that all of them
  /// reach and through SIMD functions, groups not at all, and each access outside device memory shows its
  /// variables.
  bool is_plain() const;

 private:
  ControlTree tree_;
  Uniformity uniformity_;
};

}  // namespace galvan::ir::tiling
