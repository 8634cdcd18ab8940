#pragma once

#include "codegen/gpu/hardware.h"

namespace galvan::gpu {

/// Builds Metal's SIMD functions for the lanes in `members`, a mask in the hardware's lane order. Exactly
/// those lanes must run the code. Lane numbers and ballots that go in and out are Metal's.
class Simdgroup {
 public:
  Simdgroup(llvm::IRBuilder<>& builder, const Hardware& hardware, llvm::Value* members)
      : builder_(builder), hardware_(hardware), members_(members) {}

  // As the primitives of the same names. A reduction may split the builder's block.
  llvm::Value* ballot(llvm::Value* predicate);
  llvm::Value* shuffle(llvm::Value* value, llvm::Value* source);
  llvm::Value* reduce(ir::Reduction reduction, llvm::Value* value);

 private:
  bool is_full() const;
  unsigned hardware_lane(unsigned metal_lane);
  llvm::Value* read_lane(llvm::Value* value, llvm::Value* lane);
  llvm::Value* combine(ir::Reduction reduction, llvm::Value* left, llvm::Value* right);
  llvm::Value* float_extreme(ir::Reduction reduction, llvm::Value* value);
  llvm::Value* butterfly(ir::Reduction reduction, llvm::Value* value);
  llvm::Value* full_butterfly(ir::Reduction reduction, llvm::Value* value);
  llvm::Value* sparse_butterfly(ir::Reduction reduction, llvm::Value* value);

  llvm::IRBuilder<>& builder_;
  const Hardware& hardware_;
  llvm::Value* members_;
};

}  // namespace galvan::gpu
