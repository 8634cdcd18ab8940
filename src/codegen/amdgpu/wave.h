#pragma once

#include "codegen/gpu/hardware.h"

namespace galvan::amdgpu {

/// AMD's instructions. A wave of 32 lanes is a simdgroup, and each half of a wave of 64 is one.
class Wave final : public gpu::Hardware {
 public:
  explicit Wave(unsigned width) : width_(width) {}

  bool holds_two_simdgroups() const { return width_ > simdgroup_width; }
  unsigned lanes_in_step() const override { return width_; }

  llvm::Value* thread_in_block(Builder& builder, unsigned axis) const override;
  llvm::Value* block_in_grid(Builder& builder, unsigned axis) const override;
  llvm::Value* own_lane(Builder& builder) const override;

  llvm::Value* vote(Builder& builder, llvm::Value* members, llvm::Value* predicate) const override;
  llvm::Value* read_lane(Builder& builder, llvm::Value* members, llvm::Value* word,
                         llvm::Value* lane) const override;
  llvm::Value* read_partner(Builder& builder, llvm::Value* word, unsigned bit) const override;

  void synchronize(Builder& builder, llvm::Value* /*members*/) const override { rejoin(builder); }
  void threadgroup_barrier(Builder& builder) const override;

  /// A place that LLVM neither copies, nor leads a branch around, nor moves a memory access across. So the
  /// lanes that come here have finished what went before. It takes no instruction.
  static void rejoin(Builder& builder);

 private:
  llvm::Value* lane_in_wave(Builder& builder) const;
  /// Of this lane's simdgroup, in the wave.
  llvm::Value* first_lane(Builder& builder) const;

  unsigned width_;
};

}  // namespace galvan::amdgpu
