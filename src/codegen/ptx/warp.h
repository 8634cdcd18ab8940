#pragma once

#include "codegen/gpu/hardware.h"
#include "ir/matrix/layout.h"

namespace galvan::ptx {

/// How the warp's lanes hold a tile for `mma` and from `ldmatrix`.
inline constexpr ir::matrix::Layout tensor_core_layout{{{{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}}};

/// NVIDIA's instructions. A warp is a simdgroup.
class Warp final : public gpu::Hardware {
 public:
  /// `capability` is 90 for sm_90. With `lanes_in_matrix_order`, each of Metal's lanes runs on the warp's
  /// lane that holds its elements in `tensor_core_layout`, so matrices need no conversion. That takes full
  /// simdgroups.
  Warp(unsigned capability, bool lanes_in_matrix_order)
      : capability_(capability), lanes_in_matrix_order_(lanes_in_matrix_order) {}

  unsigned lanes_in_step() const override { return 1; }

  llvm::Value* thread_in_block(Builder& builder, unsigned axis) const override;
  llvm::Value* block_in_grid(Builder& builder, unsigned axis) const override;
  llvm::Value* own_lane(Builder& builder) const override;

  bool reorders_lanes() const override { return lanes_in_matrix_order_; }
  llvm::Value* metal_index(Builder& builder, llvm::Value* index) const override;
  llvm::Value* hardware_lane(Builder& builder, llvm::Value* metal_lane) const override;

  llvm::Value* vote(Builder& builder, llvm::Value* members, llvm::Value* predicate) const override;
  llvm::Value* read_lane(Builder& builder, llvm::Value* members, llvm::Value* word,
                         llvm::Value* lane) const override;
  llvm::Value* read_partner(Builder& builder, llvm::Value* word, unsigned bit) const override;
  llvm::Value* reduce_integers(Builder& builder, llvm::Value* members, ir::Reduction reduction,
                               llvm::Value* word) const override;
  llvm::Value* float_extreme(Builder& builder, llvm::Value* members, ir::Reduction reduction,
                             llvm::Value* value) const override;

  /// The bits of the nearest TF32 number. It needs sm_80.
  llvm::Value* round_to_tf32(Builder& builder, llvm::Value* value) const;

  void synchronize(Builder& builder, llvm::Value* members) const override;
  void threadgroup_barrier(Builder& builder) const override;

 private:
  unsigned capability_;
  bool lanes_in_matrix_order_;
};

/// Whether it is what `Warp::threadgroup_barrier` builds.
bool is_threadgroup_barrier(const llvm::Instruction& instruction);
/// And what `Warp::synchronize` builds.
bool is_warp_barrier(const llvm::Instruction& instruction);
/// A barrier or a SIMD function, once it has been lowered.
bool is_convergent(const llvm::Instruction& instruction);

}  // namespace galvan::ptx
