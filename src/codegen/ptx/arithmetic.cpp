#include "codegen/ptx/arithmetic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "ir/primitives.h"

namespace galvan::ptx {
namespace {

using ir::Primitive;
namespace intrinsic = llvm::Intrinsic;

intrinsic::ID special_function(Primitive primitive) {
  switch (primitive) {
    case Primitive::native_exp2:
      return intrinsic::nvvm_ex2_approx_ftz;
    case Primitive::native_log2:
      return intrinsic::nvvm_lg2_approx_ftz_f;
    case Primitive::native_sin:
      return intrinsic::nvvm_sin_approx_ftz_f;
    case Primitive::native_cos:
      return intrinsic::nvvm_cos_approx_ftz_f;
    case Primitive::native_rsqrt:
      return intrinsic::nvvm_rsqrt_approx_ftz_f;
    case Primitive::native_reciprocal:
      return intrinsic::nvvm_rcp_approx_ftz_f;
    default:
      return intrinsic::not_intrinsic;
  }
}

// From a float to 32 bits, `cvt` saturates and turns NaN into 0 by itself.
intrinsic::ID conversion(const llvm::CallBase& call) {
  const bool is_signed = call.getIntrinsicID() == intrinsic::fptosi_sat;
  if (!is_signed && call.getIntrinsicID() != intrinsic::fptoui_sat) return intrinsic::not_intrinsic;
  if (!call.getType()->isIntegerTy(32) || !call.getArgOperand(0)->getType()->isFloatTy()) {
    return intrinsic::not_intrinsic;
  }
  return is_signed ? intrinsic::nvvm_f2i_rz : intrinsic::nvvm_f2ui_rz;
}

}  // namespace

void lower_arithmetic(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (!call) continue;
    const auto primitive = ir::primitive_of(*call);
    const intrinsic::ID lowered = primitive ? special_function(*primitive) : conversion(*call);
    if (lowered == intrinsic::not_intrinsic) continue;
    call->replaceAllUsesWith(
        llvm::IRBuilder<>(call).CreateIntrinsic(call->getType(), lowered, {call->getArgOperand(0)}));
    call->eraseFromParent();
  }
}

}  // namespace galvan::ptx
