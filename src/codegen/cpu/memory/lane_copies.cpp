#include "codegen/cpu/memory/lane_copies.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <string>

#include "codegen/cpu/services.h"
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

void leave_strays_to_driver(llvm::IRBuilder<>& builder, const LaneCopy& copy, BasicBlock* done) {
  llvm::Function& function = *builder.GetInsertBlock()->getParent();
  Value* strays = find_strays(builder, copy, load_offsets(builder, copy));
  BasicBlock* inside = BasicBlock::Create(function.getContext(), "inside", &function);
  BasicBlock* outside = BasicBlock::Create(function.getContext(), "outside", &function);
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateAnd(strays, function.getArg(3))), inside, outside,
                       llvm::MDBuilder(function.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(outside);
  call_service(
      builder, cpu_service::read_lanes, builder.getVoidTy(),
      {function.getArg(0), function.getArg(1), function.getArg(2), function.getArg(3),
       builder.getInt32(copy.words), builder.getInt32(copy.bytes), builder.getInt32(copy.offset_bits)});
  builder.CreateBr(done);
  builder.SetInsertPoint(inside);
}

void define(llvm::Function& function, const LaneCopy& copy) {
  const auto block = [&](const char* name) {
    return BasicBlock::Create(function.getContext(), name, &function);
  };
  llvm::IRBuilder<> builder(block("entry"));
  BasicBlock* some = block("some");
  BasicBlock* done = block("done");
  if (copy.bound_bits != 0) leave_strays_to_driver(builder, copy, done);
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
                           std::to_string(copy.offset_bits) + (copy.is_dense ? "_dense" : "") +
                           (copy.bound_bits != 0 ? "_within_i" + std::to_string(copy.bound_bits) : "");
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* pointer = types.getPtrTy();
  llvm::SmallVector<llvm::Type*, 6> parameters{pointer, pointer, pointer, types.getInt32Ty()};
  if (copy.bound_bits != 0) parameters.append(2, types.getIntNTy(copy.bound_bits));
  llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), parameters, false),
                             llvm::Function::InternalLinkage, name, module);
  function->setDoesNotThrow();
  function->setWillReturn();
  function->addFnAttr(llvm::Attribute::NullPointerIsValid);
  define(*function, copy);
  return function;
}

Value* load_offsets(llvm::IRBuilderBase& builder, const LaneCopy& copy) {
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(copy.offset_bits), simdgroup_width);
  return builder.CreateFreeze(
      builder.CreateAlignedLoad(type, builder.GetInsertBlock()->getParent()->getArg(2), llvm::Align(1)));
}

Value* find_strays(llvm::IRBuilderBase& builder, const LaneCopy& copy, Value* offsets) {
  const auto spread = [&](unsigned index) {
    return builder.CreateVectorSplat(simdgroup_width, builder.GetInsertBlock()->getParent()->getArg(index));
  };
  Value* wide = builder.CreateSExt(offsets, offsets->getType()->getWithNewBitWidth(copy.bound_bits));
  Value* positions = builder.CreateAdd(wide, spread(4));
  return builder.CreateBitCast(builder.CreateICmpUGE(positions, spread(5)), builder.getInt32Ty());
}

}  // namespace galvan::cpu
