#include "codegen/amdgpu/address_spaces.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace galvan::amdgpu {
namespace {

using llvm::Instruction;
using llvm::Value;

bool holds_threadgroup_pointer(const llvm::Type* type) {
  if (type->isPointerTy()) return type->getPointerAddressSpace() == ir::threadgroup_space;
  return llvm::any_of(type->subtypes(), holds_threadgroup_pointer);
}

void replace(Instruction& instruction, Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void count_in_bytes(llvm::AllocaInst& variable) {
  const std::uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getAllocatedType());
  variable.setAllocatedType(llvm::ArrayType::get(llvm::Type::getInt8Ty(variable.getContext()), size));
}

void count_in_bytes(llvm::GetElementPtrInst& element) {
  llvm::IRBuilder<> builder(&element);
  Value* offset = llvm::emitGEPOffset(&builder, element.getDataLayout(), &element);
  replace(element, builder.CreatePtrAdd(element.getPointerOperand(), offset));
}

void access_as_integer(Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    Value* bits =
        builder.CreateAlignedLoad(builder.getInt64Ty(), load->getPointerOperand(), load->getAlign());
    replace(access, builder.CreateIntToPtr(bits, load->getType()));
  } else {
    access.setOperand(0, builder.CreatePtrToInt(access.getOperand(0), builder.getInt64Ty()));
  }
}

bool is_threadgroup_address(const Value* value) {
  const auto* cast = llvm::dyn_cast<llvm::PtrToIntOperator>(value);
  return cast && cast->getPointerAddressSpace() == ir::threadgroup_space;
}

/// Whether the instruction has a null threadgroup pointer, or an address that could be compared with 0.
bool may_test_for_null(const Instruction& instruction) {
  return llvm::any_of(instruction.operand_values(), [](const Value* operand) {
    return is_threadgroup_address(operand) ||
           (llvm::isa<llvm::ConstantPointerNull>(operand) && holds_threadgroup_pointer(operand->getType()));
  });
}

}  // namespace

void fix_pointer_layouts(const ir::Kernel& kernel) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*kernel.entry))) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (holds_threadgroup_pointer(variable->getAllocatedType())) count_in_bytes(*variable);
    } else if (auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      if (holds_threadgroup_pointer(element->getSourceElementType())) count_in_bytes(*element);
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
      const llvm::Type* type = llvm::getLoadStoreType(&instruction);
      if (!holds_threadgroup_pointer(type)) continue;
      if (!type->isPointerTy()) ir::refuse(kernel, instruction, "this copy of threadgroup pointers on ROCm");
      access_as_integer(instruction);
    }
  }
}

void make_variables_private(llvm::Function& function) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  for (Instruction& instruction : llvm::make_early_inc_range(entry)) {
    auto* generic = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (!generic) continue;
    llvm::IRBuilder<> builder(generic);
    llvm::AllocaInst* variable = builder.CreateAlloca(generic->getAllocatedType(), generic->getArraySize());
    variable->setAlignment(generic->getAlign());
    replace(*generic, builder.CreateAddrSpaceCast(variable, generic->getType()));
  }
}

void avoid_address_zero(llvm::Function& function) {
  if (llvm::any_of(llvm::instructions(function), may_test_for_null))
    function.addFnAttr("amdgpu-lds-size", "1");
}

void reserve_threadgroup_memory(llvm::Function& function) {
  llvm::IRBuilder<> builder(function.getEntryBlock().getTerminator());
  for (llvm::GlobalVariable& memory : function.getParent()->globals()) {
    if (memory.getAddressSpace() != ir::threadgroup_space) continue;
    builder.CreateCall(
        llvm::Intrinsic::getOrInsertDeclaration(function.getParent(), llvm::Intrinsic::donothing), {},
        llvm::OperandBundleDef("ExplicitUse", &memory));
  }
}

}  // namespace galvan::amdgpu
