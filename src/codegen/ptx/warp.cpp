#include "codegen/ptx/warp.h"

#include "codegen/ptx/special_registers.h"

namespace galvan::ptx {
namespace {

using ir::Reduction;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned last_lane = simdgroup_width - 1;

intrinsic::ID redux_instruction(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum:
      return intrinsic::nvvm_redux_sync_add;
    case Reduction::min:
      return intrinsic::nvvm_redux_sync_min;
    case Reduction::max:
      return intrinsic::nvvm_redux_sync_max;
    case Reduction::unsigned_min:
      return intrinsic::nvvm_redux_sync_umin;
    case Reduction::unsigned_max:
      return intrinsic::nvvm_redux_sync_umax;
    case Reduction::bit_and:
      return intrinsic::nvvm_redux_sync_and;
    case Reduction::bit_or:
      return intrinsic::nvvm_redux_sync_or;
    case Reduction::bit_xor:
      return intrinsic::nvvm_redux_sync_xor;
    case Reduction::product:
      break;
  }
  return intrinsic::not_intrinsic;
}

}  // namespace

Value* Warp::thread_in_block(Builder& builder, unsigned axis) const {
  return builder.CreateIntrinsic(thread_registers[axis], {});
}

Value* Warp::block_in_grid(Builder& builder, unsigned axis) const {
  return builder.CreateIntrinsic(block_registers[axis], {});
}

Value* Warp::own_lane(Builder& builder) const {
  return builder.CreateIntrinsic(intrinsic::nvvm_read_ptx_sreg_laneid, {});
}

Value* Warp::metal_index(Builder& builder, Value* index) const {
  if (!lanes_in_matrix_order_) return index;
  constexpr ir::matrix::BitMap to_metal = tensor_core_layout.lane_in(ir::matrix::apple_layout);
  Value* lane = to_metal.emit(builder, index);
  return builder.CreateOr(builder.CreateAnd(index, builder.getInt32(~last_lane)), lane);
}

Value* Warp::hardware_lane(Builder& builder, Value* metal_lane) const {
  if (!lanes_in_matrix_order_) return Hardware::hardware_lane(builder, metal_lane);
  return ir::matrix::apple_layout.lane_in(tensor_core_layout).emit(builder, metal_lane);
}

Value* Warp::vote(Builder& builder, Value* members, Value* predicate) const {
  return builder.CreateIntrinsic(intrinsic::nvvm_vote_ballot_sync, {members, predicate});
}

Value* Warp::read_lane(Builder& builder, Value* members, Value* word, Value* lane) const {
  return builder.CreateIntrinsic(intrinsic::nvvm_shfl_sync_idx_i32,
                                 {members, word, lane, builder.getInt32(last_lane)});
}

Value* Warp::read_partner(Builder& builder, Value* word, unsigned bit) const {
  return builder.CreateIntrinsic(
      intrinsic::nvvm_shfl_sync_bfly_i32,
      {gpu::all_lanes(builder), word, builder.getInt32(bit), builder.getInt32(last_lane)});
}

Value* Warp::reduce_integers(Builder& builder, Value* members, Reduction reduction, Value* word) const {
  const intrinsic::ID redux = redux_instruction(reduction);
  if (capability_ < 80 || redux == intrinsic::not_intrinsic) return nullptr;
  return builder.CreateIntrinsic(redux, {word, members});
}

// If any value has the sign that wins, the answer is the largest in size of those. If none has, it is the
// smallest in size of all. A NaN becomes the one NaN that loses both ways.
Value* Warp::float_extreme(Builder& builder, Value* members, Reduction reduction, Value* value) const {
  const bool is_min = reduction == Reduction::min;
  if (capability_ < 80) return nullptr;
  Value* bits =
      builder.CreateSelect(builder.CreateFCmpUNO(value, value), builder.getInt32(is_min ? ~0U >> 1 : ~0U),
                           builder.CreateBitCast(value, builder.getInt32Ty()));
  Value* largest = reduce_integers(builder, members, is_min ? Reduction::unsigned_max : Reduction::max, bits);
  Value* smallest = reduce_integers(builder, members, Reduction::unsigned_min, bits);
  Value* has_sign = is_min ? builder.CreateIsNeg(largest) : builder.CreateIsNotNeg(largest);
  return builder.CreateBitCast(builder.CreateSelect(has_sign, largest, smallest), value->getType());
}

// The form that rounds ties to even is one instruction, but came later.
Value* Warp::round_to_tf32(Builder& builder, Value* value) const {
  return builder.CreateIntrinsic(capability_ >= 90 ? intrinsic::nvvm_f2tf32_rn : intrinsic::nvvm_f2tf32_rna,
                                 {value});
}

void Warp::synchronize(Builder& builder, Value* members) const {
  builder.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {members});
}

// Not the aligned form: warps may meet at different barriers.
void Warp::threadgroup_barrier(Builder& builder) const {
  builder.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_all, {builder.getInt32(0)});
}

bool is_threadgroup_barrier(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->getIntrinsicID() == intrinsic::nvvm_barrier_cta_sync_all;
}

bool is_warp_barrier(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->getIntrinsicID() == intrinsic::nvvm_bar_warp_sync;
}

bool is_convergent(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->isConvergent();
}

}  // namespace galvan::ptx
