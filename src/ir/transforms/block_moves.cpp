#include "ir/transforms/block_moves.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>

#include "ir/kernel.h"

namespace galvan::ir {
namespace {

using llvm::Value;

constexpr std::uint64_t word_size = 4;
constexpr std::uint64_t most_unrolled_pieces = 32;

class BlockMove {
 public:
  explicit BlockMove(llvm::MemIntrinsic& call)
      : call_(call),
        copy_(llvm::dyn_cast<llvm::MemTransferInst>(&call)),
        length_(llvm::dyn_cast<llvm::ConstantInt>(call.getLength())),
        builder_(&call) {
    llvm::Align trusted = std::min(call.getDestAlign().valueOrOne(), llvm::Align(word_size));
    if (copy_) trusted = std::min(trusted, copy_->getSourceAlign().valueOrOne());
    call.setDestAlignment(trusted);
    if (copy_) copy_->setSourceAlignment(trusted);
    if (length_) unit_ = llvm::commonAlignment(trusted, length_->getZExtValue());
  }

  bool is_short() const { return length_ && length_->getZExtValue() <= most_unrolled_pieces * unit_.value(); }

  void expand() {
    if (is_short()) {
      unroll();
    } else {
      make_loop();
    }
    call_.eraseFromParent();
  }

 private:
  llvm::IntegerType* piece_type() { return builder_.getIntNTy(8 * unit_.value()); }

  Value* piece_of(Value* block, Value* index) {
    return builder_.CreateInBoundsPtrAdd(block, builder_.CreateMul(index, builder_.getInt64(unit_.value())));
  }

  Value* incoming(Value* index) {
    llvm::IntegerType* type = piece_type();
    if (copy_)
      return builder_.CreateAlignedLoad(type, piece_of(copy_->getRawSource(), index), unit_,
                                        call_.isVolatile());
    Value* ones = builder_.getInt(llvm::APInt::getSplat(type->getBitWidth(), llvm::APInt(8, 1)));
    return builder_.CreateMul(builder_.CreateZExt(llvm::cast<llvm::MemSetInst>(call_).getValue(), type),
                              ones);
  }

  void store(Value* piece, Value* index) {
    builder_.CreateAlignedStore(piece, piece_of(call_.getRawDest(), index), unit_, call_.isVolatile());
  }

  // All loads come first, which suits an overlapping move and lets neighbours merge.
  void unroll() {
    llvm::SmallVector<Value*> pieces;
    for (std::uint64_t index = 0; index < length_->getZExtValue() / unit_.value(); ++index) {
      pieces.push_back(incoming(builder_.getInt64(index)));
    }
    for (const auto& [index, piece] : llvm::enumerate(pieces)) store(piece, builder_.getInt64(index));
  }

  void make_loop() {
    llvm::Type* wide = builder_.getInt64Ty();
    Value* count =
        builder_.CreateUDiv(builder_.CreateZExt(call_.getLength(), wide), builder_.getInt64(unit_.value()));
    llvm::Instruction* body = llvm::SplitBlockAndInsertIfThen(builder_.CreateIsNotNull(count), &call_, false);
    auto [position, index] = llvm::SplitBlockAndInsertSimpleForLoop(count, body->getIterator());
    builder_.SetInsertPoint(position);
    if (llvm::isa<llvm::MemMoveInst>(call_)) {
      Value* backwards = builder_.CreateICmpUGT(builder_.CreatePtrToInt(copy_->getRawDest(), wide),
                                                builder_.CreatePtrToInt(copy_->getRawSource(), wide));
      index = builder_.CreateSelect(backwards, builder_.CreateAdd(count, builder_.CreateNot(index)), index);
    }
    store(incoming(index), index);
  }

  llvm::MemIntrinsic& call_;
  /// Null for a memset.
  llvm::MemTransferInst* copy_;
  const llvm::ConstantInt* length_;
  llvm::IRBuilder<> builder_;
  llvm::Align unit_;
};

llvm::SmallVector<llvm::MemIntrinsic*> block_moves_in(llvm::Function& function) {
  llvm::SmallVector<llvm::MemIntrinsic*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) calls.push_back(call);
  }
  return calls;
}

}  // namespace

void trust_only_elements_in_copies(llvm::Module& module) {
  const auto may_be_in_buffer = [](const llvm::Value* pointer) {
    const llvm::Value* object = llvm::getUnderlyingObject(pointer);
    return !llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(object) &&
           object->getType()->getPointerAddressSpace() != threadgroup_space;
  };
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction);
      const auto* length = copy ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
      if (!length || !llvm::is_contained({2U, 4U, 8U}, length->getZExtValue())) continue;
      const llvm::Align whole(length->getZExtValue());
      const llvm::Align element(llvm::divideCeil(whole.value(), 4));
      if (copy->getSourceAlign() == whole && may_be_in_buffer(copy->getRawSource()))
        copy->setSourceAlignment(element);
      if (copy->getDestAlign() == whole && may_be_in_buffer(copy->getRawDest()))
        copy->setDestAlignment(element);
    }
  }
}

void expand_block_move(llvm::MemIntrinsic& call) {
  BlockMove(call).expand();
}

void expand_block_moves(llvm::Function& function) {
  for (llvm::MemIntrinsic* call : block_moves_in(function)) expand_block_move(*call);
}

void expand_short_block_moves(llvm::Function& function) {
  for (llvm::MemIntrinsic* call : block_moves_in(function)) {
    BlockMove move(*call);
    if (move.is_short() && !call->isVolatile()) move.expand();
  }
}

}  // namespace galvan::ir
