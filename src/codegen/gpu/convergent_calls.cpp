#include "codegen/gpu/convergent_calls.h"

#include "codegen/gpu/simdgroup.h"
#include "ir/primitives.h"

namespace galvan::gpu {
namespace {

using ir::Primitive;

// Whether the lanes' accesses to memory that can change are already ordered when they get to `call`.
bool follows_synchronization(const llvm::CallInst& call) {
  for (const llvm::Instruction* before = call.getPrevNode(); before; before = before->getPrevNode()) {
    if (ir::primitive_of(*before) == Primitive::matrix_product) continue;
    if (ir::is_convergent_call(*before)) return true;
    if (before->mayReadOrWriteMemory() && !before->hasMetadata(llvm::LLVMContext::MD_invariant_load))
      return false;
  }
  return false;
}

llvm::Value* lower(llvm::CallInst& call, Primitive primitive, llvm::IRBuilder<>& builder,
                   Simdgroup simdgroup) {
  switch (primitive) {
    case Primitive::shuffle:
      return simdgroup.shuffle(call.getArgOperand(0), call.getArgOperand(1));
    case Primitive::ballot:
      return simdgroup.ballot(builder.CreateIsNotNull(call.getArgOperand(0)));
    case Primitive::reduce_int:
    case Primitive::reduce_float:
      return simdgroup.reduce(static_cast<ir::Reduction>(ir::constant_argument(call, 0)),
                              call.getArgOperand(1));
    default:
      return nullptr;
  }
}

}  // namespace

void lower_convergent_calls(std::span<const MaskedCall> calls, const Hardware& hardware) {
  // Backwards, so that each call still sees the calls before it.
  for (const auto& [call, members] : llvm::reverse(calls)) {
    const Primitive primitive = *ir::primitive_of(*call);
    if (primitive == Primitive::matrix_product) continue;
    llvm::IRBuilder<> builder(call);
    if (primitive == Primitive::threadgroup_barrier) {
      hardware.threadgroup_barrier(builder);
    } else if (!follows_synchronization(*call)) {
      // Every SIMD function orders memory, as it does on Apple's GPUs. The hardware's own do not.
      hardware.synchronize(builder, members);
    }
    llvm::Value* result = lower(*call, primitive, builder, Simdgroup(builder, hardware, members));
    if (!call->use_empty()) call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
}

}  // namespace galvan::gpu
