#pragma once

#include <llvm/ADT/DenseSet.h>

#include "ir/control_tree.h"

namespace galvan::wgsl {

/// Where all threads of a workgroup go the same way. It finds nothing that WGSL's own analysis cannot find in
/// the printed code, so a barrier may stand there.
class GroupUniformity {
 public:
  explicit GroupUniformity(const ir::ControlTree& tree);

  /// The threads that run the node's parent all come here by one edge, or none comes. For a loop's body: they
  /// all take the back edge, or none does.
  bool arrive_together(const ir::ControlNode& node) const { return !scattered_.contains(&node); }
  /// Some of the parent's threads may run the node without the others.
  bool is_divergent(const ir::ControlNode& node) const;

 private:
  bool update(const ir::ControlNode& node);
  bool is_uniform_edge(const llvm::BasicBlock& from, const ir::ControlNode& to) const;
  bool varies(const llvm::Instruction& instruction) const;

  const ir::ControlTree& tree_;
  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseSet<const ir::ControlNode*> scattered_;
};

inline bool is_loop_body(const ir::ControlNode& node) {
  return node.parent && node.parent->body == &node;
}

}  // namespace galvan::wgsl
