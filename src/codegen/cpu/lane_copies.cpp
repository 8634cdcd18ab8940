#include "codegen/cpu/lane_copies.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <string>

#include "model/launch.h"

namespace galvan::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr unsigned lanes_for_round = 8;

void move(llvm::IRBuilder<>& builder, const LaneCopy& copy, llvm::Type* type, Value* packed, Value* memory) {
  Value* value = builder.CreateAlignedLoad(type, copy.is_store ? packed : memory, llvm::Align(1));
  builder.CreateAlignedStore(value, copy.is_store ? memory : packed, llvm::Align(1));
}

void copy_lane(llvm::IRBuilder<>& builder, const LaneCopy& copy, Value* lane) {
  const llvm::Function& function = *builder.GetInsertBlock()->getParent();
  llvm::Type* type = builder.getIntNTy(8 * copy.bytes);
  if (copy.bytes > 8) type = llvm::FixedVectorType::get(builder.getInt64Ty(), copy.bytes / 8);
  llvm::Type* offset_type = builder.getIntNTy(copy.offset_bits);
  Value* offset = builder.CreateLoad(offset_type, builder.CreateGEP(offset_type, function.getArg(2), lane));
  for (unsigned word = 0; word < copy.words; ++word) {
    Value* packed = builder.CreateConstGEP1_32(type, builder.CreateGEP(type, function.getArg(0), lane),
                                               word * simdgroup_width);
    Value* memory = builder.CreateConstGEP1_32(type, builder.CreatePtrAdd(function.getArg(1), offset), word);
    move(builder, copy, type, packed, memory);
  }
}

/// Copies each round of lanes that are all active in one move, and returns the lanes that are left.
Value* copy_dense_rounds(llvm::IRBuilder<>& builder, const LaneCopy& copy) {
  llvm::Function& function = *builder.GetInsertBlock()->getParent();
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(8 * copy.bytes), lanes_for_round);
  Value* left = function.getArg(3);
  for (unsigned round = 0; round < simdgroup_width / lanes_for_round; ++round) {
    Value* lanes = builder.getInt32(((1U << lanes_for_round) - 1) << (round * lanes_for_round));
    Value* is_whole = builder.CreateICmpEQ(builder.CreateAnd(left, lanes), lanes);
    left = builder.CreateSelect(is_whole, builder.CreateXor(left, lanes), left);
    BasicBlock* whole = BasicBlock::Create(function.getContext(), "whole", &function);
    BasicBlock* next = BasicBlock::Create(function.getContext(), "next", &function);
    builder.CreateCondBr(is_whole, whole, next);
    builder.SetInsertPoint(whole);
    Value* packed = builder.CreateConstGEP1_32(type, function.getArg(0), round);
    move(builder, copy, type, packed, builder.CreateConstGEP1_32(type, function.getArg(1), round));
    builder.CreateBr(next);
    builder.SetInsertPoint(next);
  }
  return left;
}

void copy_all_lanes(llvm::IRBuilder<>& builder, const LaneCopy& copy, BasicBlock* otherwise,
                    BasicBlock* done) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* all = BasicBlock::Create(builder.getContext(), "all", before->getParent());
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateNot(before->getParent()->getArg(3))), all,
                       otherwise);
  builder.SetInsertPoint(all);
  llvm::PHINode* first = builder.CreatePHI(builder.getInt64Ty(), 2);
  for (unsigned lane = 0; lane < lanes_for_round; ++lane) {
    copy_lane(builder, copy, builder.CreateAdd(first, builder.getInt64(lane)));
  }
  Value* next = builder.CreateAdd(first, builder.getInt64(lanes_for_round));
  first->addIncoming(builder.getInt64(0), before);
  first->addIncoming(next, all);
  builder.CreateCondBr(builder.CreateICmpEQ(next, builder.getInt64(simdgroup_width)), done, all);
}

void define(llvm::Function& function, const LaneCopy& copy) {
  const auto block = [&](const char* name) {
    return BasicBlock::Create(function.getContext(), name, &function);
  };
  llvm::IRBuilder<> builder(block("entry"));
  BasicBlock* some = block("some");
  BasicBlock* done = block("done");
  Value* mask = copy.is_dense ? copy_dense_rounds(builder, copy) : function.getArg(3);
  BasicBlock* entry = builder.GetInsertBlock();
  if (copy.is_dense) {
    builder.CreateCondBr(builder.CreateIsNull(mask), done, some);
  } else {
    copy_all_lanes(builder, copy, some, done);
  }

  builder.SetInsertPoint(some);
  llvm::PHINode* remaining = builder.CreatePHI(builder.getInt32Ty(), 2);
  Value* lane = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, remaining, builder.getTrue());
  copy_lane(builder, copy, builder.CreateZExt(lane, builder.getInt64Ty()));
  Value* rest = builder.CreateAnd(remaining, builder.CreateSub(remaining, builder.getInt32(1)));
  remaining->addIncoming(mask, entry);
  remaining->addIncoming(rest, some);
  builder.CreateCondBr(builder.CreateIsNull(rest), done, some);

  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
}

}  // namespace

llvm::Function* lane_copy_function(llvm::Module& module, const LaneCopy& copy) {
  const std::string name = std::string(copy.is_store ? "store" : "load") + "_lanes_" +
                           std::to_string(copy.words) + "x" + std::to_string(copy.bytes) + "_i" +
                           std::to_string(copy.offset_bits) + (copy.is_dense ? "_dense" : "");
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* pointer = types.getPtrTy();
  llvm::Function* function = llvm::Function::Create(
      llvm::FunctionType::get(types.getVoidTy(), {pointer, pointer, pointer, types.getInt32Ty()}, false),
      llvm::Function::InternalLinkage, name, module);
  function->setDoesNotThrow();
  function->setWillReturn();
  function->addFnAttr(llvm::Attribute::NullPointerIsValid);
  define(*function, copy);
  return function;
}

}  // namespace galvan::cpu
