#include "codegen/wgsl/group_uniformity.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

#include "ir/primitives.h"

namespace galvan::wgsl {

GroupUniformity::GroupUniformity(const ir::ControlTree& tree) : tree_(tree) {
  // Starts from the best case, which a value in a loop may then disprove.
  for (bool changed = true; changed;) {
    changed = false;
    for (const llvm::BasicBlock* block : tree.blocks()) {
      changed |= update(tree.entry_node(*block));
      changed |= update(tree.node_of(*block));
      for (const llvm::Instruction& instruction : *block) {
        if (varies(instruction)) changed |= varying_.insert(&instruction).second;
      }
    }
  }
}

bool GroupUniformity::is_divergent(const ir::ControlNode& node) const {
  return !arrive_together(node) && (!node.is_certain || is_loop_body(node));
}

bool GroupUniformity::update(const ir::ControlNode& node) {
  const bool is_scattered = llvm::any_of(llvm::predecessors(node.block), [&](const llvm::BasicBlock* from) {
    return tree_.is_back_edge(*from, *node.block) == is_loop_body(node) && !is_uniform_edge(*from, node);
  });
  return is_scattered && scattered_.insert(&node).second;
}

bool GroupUniformity::is_uniform_edge(const llvm::BasicBlock& from, const ir::ControlNode& to) const {
  const ir::ControlNode* end = is_loop_body(to) ? &to : to.parent;
  for (const ir::ControlNode* node = &tree_.node_of(from); node != end; node = node->parent) {
    if (is_divergent(*node)) return false;
  }
  return !varying_.contains(from.getTerminator());
}

bool GroupUniformity::varies(const llvm::Instruction& instruction) const {
  const llvm::BasicBlock& block = *instruction.getParent();
  if (llvm::isa<llvm::PHINode>(instruction) &&
      !(arrive_together(tree_.entry_node(block)) && arrive_together(tree_.node_of(block)))) {
    return true;
  }
  return instruction.mayReadOrWriteMemory() || ir::primitive_of(instruction) == ir::Primitive::thread_index ||
         llvm::any_of(instruction.operand_values(),
                      [&](const llvm::Value* operand) { return varying_.contains(operand); });
}

}  // namespace galvan::wgsl
