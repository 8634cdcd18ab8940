#include "ir/tiling/group_flow.h"

#include <llvm/IR/IntrinsicInst.h>

#include "ir/primitives.h"
#include "ir/tiling/accesses.h"

namespace galvan::ir::tiling {

bool GroupFlow::is_run_by_all(const llvm::BasicBlock& block) const {
  for (const ControlNode* node = &tree_.node_of(block); node; node = node->parent) {
    if (uniformity_.is_divergent(*node)) return false;
  }
  return true;
}

bool GroupFlow::meets_at_barriers() const {
  return llvm::all_of(tree_.blocks(), [&](const llvm::BasicBlock* block) {
    return llvm::none_of(*block, is_threadgroup_barrier) || is_run_by_all(*block);
  });
}

bool GroupFlow::is_plain() const {
  for (llvm::BasicBlock* block : tree_.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      const auto accesses = accesses_of(instruction);
      const bool is_known = !accesses.empty() || primitive_of(instruction) ||
                            llvm::isa<llvm::AssumeInst, llvm::NoAliasScopeDeclInst>(instruction) ||
                            !instruction.mayReadOrWriteMemory();
      if (!is_known || instruction.isAtomic() ||
          (instruction.isVolatile() && !llvm::all_of(accesses, std::mem_fn(&Access::is_private))) ||
          !llvm::all_of(accesses, std::mem_fn(&Access::shows_its_variables))) {
        return false;
      }
    }
  }
  return meets_at_barriers();
}

}  // namespace galvan::ir::tiling
