#include "codegen/amdgpu/arithmetic.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <numbers>

#include "codegen/gpu/shuffled_products.h"

namespace galvan::amdgpu {
namespace {

using ir::Primitive;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// Null if `primitive` is not one of the special function unit's.
Value* special_function(llvm::IRBuilder<>& builder, Primitive primitive, const llvm::CallBase& call) {
  const auto apply = [&](intrinsic::ID id) {
    return builder.CreateUnaryIntrinsic(id, call.getArgOperand(0));
  };
  const auto apply_to_turns = [&](intrinsic::ID id) {
    Value* turns_per_radian = llvm::ConstantFP::get(call.getType(), std::numbers::inv_pi / 2);
    return builder.CreateUnaryIntrinsic(id, builder.CreateFMul(call.getArgOperand(0), turns_per_radian));
  };
  switch (primitive) {
    case Primitive::native_exp2:
      return apply(intrinsic::amdgcn_exp2);
    case Primitive::native_log2:
      return apply(intrinsic::amdgcn_log);
    case Primitive::native_sin:
      return apply_to_turns(intrinsic::amdgcn_sin);
    case Primitive::native_cos:
      return apply_to_turns(intrinsic::amdgcn_cos);
    case Primitive::native_rsqrt:
      return apply(intrinsic::amdgcn_rsq);
    case Primitive::native_reciprocal:
      return apply(intrinsic::amdgcn_rcp);
    default:
      return nullptr;
  }
}

Value* product_element(gpu::ShuffledProducts& products, const llvm::CallBase& call) {
  const auto matrix_at = [&](unsigned first) {
    return gpu::Fragment{call.getArgOperand(first), call.getArgOperand(first + 1)};
  };
  return products.multiply(matrix_at(2), matrix_at(4), matrix_at(6)).at(ir::constant_argument(call, 1));
}

}  // namespace

void lower_arithmetic(llvm::Function& function, const Wave& wave) {
  for (llvm::BasicBlock& block : function) {
    llvm::IRBuilder<> builder(&block);
    gpu::ShuffledProducts products(builder, wave);
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      const auto primitive = ir::primitive_of(instruction);
      if (!primitive) continue;
      auto& call = llvm::cast<llvm::CallBase>(instruction);
      builder.SetInsertPoint(&call);
      Value* result = primitive == Primitive::matrix_product ? product_element(products, call)
                                                             : special_function(builder, *primitive, call);
      if (!result) continue;
      call.replaceAllUsesWith(result);
      call.eraseFromParent();
    }
  }
}

}  // namespace galvan::amdgpu
