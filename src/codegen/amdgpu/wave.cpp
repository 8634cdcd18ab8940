#include "codegen/amdgpu/wave.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <array>

namespace galvan::amdgpu {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned last_lane = simdgroup_width - 1;

// Patterns of AMD's data-parallel primitives.
constexpr unsigned rotate_rows_by_8 = 0x128;
constexpr unsigned mirror_half_rows = 0x141;

constexpr unsigned quad_xor(unsigned bits) {
  return bits | (1 ^ bits) << 2 | (2 ^ bits) << 4 | (3 ^ bits) << 6;
}

Value* permute_rows(llvm::IRBuilder<>& builder, Value* word, unsigned pattern) {
  Value* all_rows_or_banks = builder.getInt32(0xF);
  return builder.CreateIntrinsic(word->getType(), intrinsic::amdgcn_update_dpp,
                                 {llvm::PoisonValue::get(word->getType()), word, builder.getInt32(pattern),
                                  all_rows_or_banks, all_rows_or_banks, builder.getTrue()});
}

void fenced_barrier(llvm::IRBuilder<>& builder, intrinsic::ID barrier, llvm::StringRef scope_name) {
  const llvm::SyncScope::ID scope = builder.getContext().getOrInsertSyncScopeID(scope_name);
  builder.CreateFence(llvm::AtomicOrdering::Release, scope);
  builder.CreateIntrinsic(barrier, {});
  builder.CreateFence(llvm::AtomicOrdering::Acquire, scope);
}

}  // namespace

Value* Wave::thread_in_block(Builder& builder, unsigned axis) const {
  constexpr std::array ids = {intrinsic::amdgcn_workitem_id_x, intrinsic::amdgcn_workitem_id_y,
                              intrinsic::amdgcn_workitem_id_z};
  return builder.CreateIntrinsic(ids[axis], {});
}

Value* Wave::block_in_grid(Builder& builder, unsigned axis) const {
  constexpr std::array ids = {intrinsic::amdgcn_workgroup_id_x, intrinsic::amdgcn_workgroup_id_y,
                              intrinsic::amdgcn_workgroup_id_z};
  return builder.CreateIntrinsic(ids[axis], {});
}

Value* Wave::lane_in_wave(Builder& builder) const {
  Value* all = gpu::all_lanes(builder);
  Value* low = builder.CreateIntrinsic(intrinsic::amdgcn_mbcnt_lo, {all, builder.getInt32(0)});
  return holds_two_simdgroups() ? builder.CreateIntrinsic(intrinsic::amdgcn_mbcnt_hi, {all, low}) : low;
}

Value* Wave::own_lane(Builder& builder) const {
  return builder.CreateAnd(lane_in_wave(builder), last_lane);
}

Value* Wave::first_lane(Builder& builder) const {
  if (!holds_two_simdgroups()) return builder.getInt32(0);
  return builder.CreateAnd(lane_in_wave(builder), simdgroup_width);
}

// The lanes rejoin even if nothing reads the votes, which keeps the nodes of the control tree in their order.
Value* Wave::vote(Builder& builder, Value* members, Value* predicate) const {
  rejoin(builder);
  Value* votes = builder.CreateIntrinsic(builder.getIntNTy(width_), intrinsic::amdgcn_ballot, {predicate});
  Value* own = builder.CreateLShr(votes, builder.CreateZExt(first_lane(builder), votes->getType()));
  return builder.CreateAnd(builder.CreateTrunc(own, builder.getInt32Ty()), members);
}

Value* Wave::read_lane(Builder& builder, Value* /*members*/, Value* word, Value* lane) const {
  Value* source = builder.CreateOr(builder.CreateAnd(lane, last_lane), first_lane(builder));
  return builder.CreateIntrinsic(intrinsic::amdgcn_ds_bpermute, {builder.CreateShl(source, 2), word});
}

// Within a row of 16 lanes, an instruction can take its operand from another lane at no cost.
Value* Wave::read_partner(Builder& builder, Value* word, unsigned bit) const {
  switch (bit) {
    case 1:
    case 2:
      return permute_rows(builder, word, quad_xor(bit));
    case 4:
      return permute_rows(builder, permute_rows(builder, word, mirror_half_rows), quad_xor(3));
    case 8:
      return permute_rows(builder, word, rotate_rows_by_8);
    default:
      return read_lane(builder, gpu::all_lanes(builder), word, builder.CreateXor(own_lane(builder), bit));
  }
}

void Wave::threadgroup_barrier(Builder& builder) const {
  fenced_barrier(builder, intrinsic::amdgcn_s_barrier, "workgroup");
}

void Wave::rejoin(Builder& builder) {
  fenced_barrier(builder, intrinsic::amdgcn_wave_barrier, "wavefront");
}

}  // namespace galvan::amdgpu
