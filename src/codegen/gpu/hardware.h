#pragma once

#include <llvm/IR/IRBuilder.h>

#include "ir/primitives.h"
#include "model/launch.h"

namespace galvan::gpu {

/// The few instructions from which the passes in this folder build Metal's positions, barriers and SIMD
/// functions. Lane numbers and masks cover one simdgroup, in the hardware's order. `members` is the mask of
/// the lanes that run an instruction together.
class Hardware {
 public:
  using Builder = llvm::IRBuilder<>;

  virtual ~Hardware() = default;

  /// How many lanes share one program counter: 1 if each makes progress by itself, and 64 if two simdgroups
  /// do.
  virtual unsigned lanes_in_step() const = 0;

  virtual llvm::Value* thread_in_block(Builder& builder, unsigned axis) const = 0;
  virtual llvm::Value* block_in_grid(Builder& builder, unsigned axis) const = 0;
  virtual llvm::Value* own_lane(Builder& builder) const = 0;

  /// Whether Metal's lanes sit on the hardware's in another order, which the next two then translate.
  virtual bool reorders_lanes() const { return false; }
  /// Metal's number for the thread whose number, counted in the hardware's order, is `index`.
  virtual llvm::Value* metal_index(Builder& /*builder*/, llvm::Value* index) const { return index; }
  virtual llvm::Value* hardware_lane(Builder& builder, llvm::Value* metal_lane) const {
    return builder.CreateAnd(metal_lane, simdgroup_width - 1);
  }

  /// The members for which `predicate` holds.
  virtual llvm::Value* vote(Builder& builder, llvm::Value* members, llvm::Value* predicate) const = 0;
  /// The 32-bit `word` of `lane`, or anything if that is not a member.
  virtual llvm::Value* read_lane(Builder& builder, llvm::Value* members, llvm::Value* word,
                                 llvm::Value* lane) const = 0;
  /// The `word` of the lane whose number differs in `bit`. All lanes are members.
  virtual llvm::Value* read_partner(Builder& builder, llvm::Value* word, unsigned bit) const = 0;
  /// Null where no instruction does it.
  virtual llvm::Value* reduce_integers(Builder& /*builder*/, llvm::Value* /*members*/,
                                       ir::Reduction /*reduction*/, llvm::Value* /*word*/) const {
    return nullptr;
  }
  /// The same for the least or the greatest float, passing over NaNs.
  virtual llvm::Value* float_extreme(Builder& /*builder*/, llvm::Value* /*members*/,
                                     ir::Reduction /*reduction*/, llvm::Value* /*value*/) const {
    return nullptr;
  }

  /// Orders the members' memory accesses.
  virtual void synchronize(Builder& builder, llvm::Value* members) const = 0;
  virtual void threadgroup_barrier(Builder& builder) const = 0;
};

inline llvm::Value* all_lanes(llvm::IRBuilder<>& builder) {
  return builder.getInt32(~0U);
}

}  // namespace galvan::gpu
