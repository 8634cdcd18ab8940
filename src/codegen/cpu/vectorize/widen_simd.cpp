#include <llvm/Analysis/VectorUtils.h>

#include "codegen/cpu/vectorize/lane_builder.h"
#include "codegen/cpu/vectorize/widen_instruction.h"
#include "galvan/error.h"
#include "ir/primitives.h"

namespace galvan::cpu {
namespace {

using ir::Reduction;
using llvm::Value;

Value* active_or(LaneBuilder& builder, Value* original, llvm::Constant* filler) {
  Value* values = builder.lanes(original);
  const auto filled = [&] { return builder.blend(builder.mask(), values, builder.lanes(filler)); };
  if (builder.unit().has_masks) return filled();
  return builder.choose_one(builder.all_are_active(), [&] { return values; }, filled);
}

Value* shuffle(LaneBuilder& builder, llvm::CallBase& call) {
  Value* values = active_or(builder, call.getArgOperand(0), builder.getInt32(0));
  Value* source = call.getArgOperand(1);
  const ir::LaneShape shape = builder.shape(source);
  if (shape.is_uniform()) {
    return builder.CreateExtractElement(values, builder.CreateAnd(builder.base(source), simdgroup_width - 1));
  }
  if (shape.known_base) {
    const std::uint64_t first = llvm::cast<llvm::ConstantInt>(shape.known_base)->getZExtValue();
    llvm::SmallVector<int, simdgroup_width> sources;
    for (const std::int64_t offset : shape.offsets) sources.push_back((first + offset) % simdgroup_width);
    if (!builder.has_many_shuffles()) return builder.CreateShuffleVector(values, sources);
    // LLVM takes long to find that a chain of shuffles and blends has no shorter form.
    return builder.fence(builder.CreateShuffleVector(builder.fence(values), sources));
  }
  builder.CreateAlignedStore(values, builder.scratch(0), llvm::Align(64));
  Value* sources = builder.CreateAnd(builder.CreateFreeze(builder.lanes(source)), simdgroup_width - 1);
  return builder.CreateMaskedGather(values->getType(),
                                    builder.CreateGEP(builder.getInt32Ty(), builder.scratch(0), sources),
                                    llvm::Align(4));
}

Value* reduce_int(LaneBuilder& builder, Reduction reduction, Value* original) {
  const auto reduce = [&](llvm::Intrinsic::ID id, std::uint32_t identity) {
    return builder.CreateUnaryIntrinsic(id, active_or(builder, original, builder.getInt32(identity)));
  };
  switch (reduction) {
    case Reduction::sum:
      return reduce(llvm::Intrinsic::vector_reduce_add, 0);
    case Reduction::product:
      return reduce(llvm::Intrinsic::vector_reduce_mul, 1);
    case Reduction::min:
      return reduce(llvm::Intrinsic::vector_reduce_smin, INT32_MAX);
    case Reduction::max:
      return reduce(llvm::Intrinsic::vector_reduce_smax, INT32_MIN);
    case Reduction::unsigned_min:
      return reduce(llvm::Intrinsic::vector_reduce_umin, UINT32_MAX);
    case Reduction::unsigned_max:
      return reduce(llvm::Intrinsic::vector_reduce_umax, 0);
    case Reduction::bit_and:
      return reduce(llvm::Intrinsic::vector_reduce_and, UINT32_MAX);
    case Reduction::bit_or:
      return reduce(llvm::Intrinsic::vector_reduce_or, 0);
    case Reduction::bit_xor:
      return reduce(llvm::Intrinsic::vector_reduce_xor, 0);
  }
  throw Error(ErrorKind::internal, "unknown reduction");
}

/// Halves a vector. Each four results come from the same four places of its two halves, since shuffles within
/// 16 bytes are the cheapest.
template <class Combine>
Value* combine_neighbours(LaneBuilder& builder, Value* values, Combine combine) {
  const int half = length_of(values) / 2;
  const auto every_other = [&](int first) {
    llvm::SmallVector<int, simdgroup_width / 2> sources;
    for (int at = first; at < half; at += 4) sources.append({at, at + 2, half + at, half + at + 2});
    return builder.CreateShuffleVector(values, sources);
  };
  Value* even = every_other(0);
  return combine(even, every_other(1));
}

template <class Combine>
Value* combine_halves(LaneBuilder& builder, Value* values, Combine combine) {
  for (unsigned half = length_of(values) / 2; half != 0; half /= 2) {
    Value* low = builder.CreateShuffleVector(values, llvm::createSequentialMask(0, half, 0));
    values = combine(low, builder.CreateShuffleVector(values, llvm::createSequentialMask(half, half, 0)));
  }
  return builder.CreateExtractElement(values, std::uint64_t{0});
}

/// A comparison and a select are one instruction, where ignoring NaNs takes three. So NaNs are replaced once.
Value* float_extreme(LaneBuilder& builder, Value* original, bool is_max) {
  const auto better = [&](Value* a, Value* b) {
    return builder.CreateSelect(is_max ? builder.CreateFCmpOGT(a, b) : builder.CreateFCmpOLT(a, b), a, b);
  };
  llvm::Constant* worst = llvm::ConstantFP::getInfinity(original->getType(), is_max);
  Value* extreme =
      combine_halves(builder, better(active_or(builder, original, worst), builder.lanes(worst)), better);
  return builder.choose_one(
      builder.CreateFCmpONE(extreme, worst), [&] { return extreme; },
      [&] {
        Value* values = builder.lanes(original);
        Value* has_number =
            builder.CreateIsNotNull(builder.active_where(builder.CreateFCmpORD(values, values)));
        return builder.CreateSelect(has_number, worst, llvm::ConstantFP::getQNaN(original->getType()));
      });
}

Value* reduce_float(LaneBuilder& builder, Reduction reduction, Value* original) {
  if (reduction == Reduction::min || reduction == Reduction::max) {
    return float_extreme(builder, original, reduction == Reduction::max);
  }
  const auto operation = reduction == Reduction::sum ? llvm::Instruction::FAdd : llvm::Instruction::FMul;
  llvm::Constant* identity = llvm::ConstantExpr::getBinOpIdentity(operation, original->getType());
  const auto combine = [&](Value* a, Value* b) { return builder.CreateBinOp(operation, a, b); };
  Value* pairs = combine_neighbours(builder, active_or(builder, original, identity), combine);
  // This leaves the quads in the order 0, 4, 2, 6, 1, 5, 3, 7, so halves are lanes 4 apart, then 8 and 16.
  return combine_halves(builder, combine_neighbours(builder, pairs, combine), combine);
}

}  // namespace

Value* widen_convergent_call(LaneBuilder& builder, llvm::CallBase& call) {
  const auto reduction = [&] { return static_cast<Reduction>(ir::constant_argument(call, 0)); };
  switch (*ir::primitive_of(call)) {
    case ir::Primitive::threadgroup_barrier:
      return builder.CreateCall(call.getCalledFunction(), {builder.getInt32(0)});
    case ir::Primitive::shuffle:
      return shuffle(builder, call);
    case ir::Primitive::ballot:
      return builder.active_where(builder.CreateIsNotNull(builder.lanes(call.getArgOperand(0))));
    case ir::Primitive::reduce_int:
      return reduce_int(builder, reduction(), call.getArgOperand(1));
    case ir::Primitive::reduce_float:
      return reduce_float(builder, reduction(), call.getArgOperand(1));
    default:
      // A simdgroup barrier: the lanes are in step already.
      return nullptr;
  }
}

}  // namespace galvan::cpu
