#include "codegen/gpu/positions.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include <array>
#include <bit>
#include <cstddef>

#include "codegen/gpu/launch_values.h"
#include "ir/primitives.h"
#include "ir/transforms/gather_allocas.h"

namespace galvan::gpu {
namespace {

using ir::Primitive;
using llvm::Value;
using Triple = std::array<Value*, 3>;
namespace intrinsic = llvm::Intrinsic;

/// Computes every position once. What the kernel does not use is removed later.
class Positions {
 public:
  Positions(llvm::IRBuilder<>& builder, const Hardware& hardware, const LaunchFacts& facts,
            bool groups_are_one_row)
      : builder_(builder) {
    read_geometry(hardware, facts);
    Triple in_block;
    for (unsigned axis = 0; axis < 3; ++axis) in_block[axis] = hardware.thread_in_block(builder, axis);
    for (unsigned axis = 0; facts.tiling && axis < 3; ++axis) {
      // The mask changes nothing, but shows LLVM the range.
      in_block[axis] = builder.CreateAnd(in_block[axis], std::bit_ceil(facts.tiling->group_size[axis]) - 1);
    }
    if (groups_are_one_row) {
      in_block[1] = in_block[2] = builder.getInt32(0);
      size_[1] = size_[2] = dispatch_size_[1] = dispatch_size_[2] = builder.getInt32(1);
    }

    if (facts.lanes_in_one_row || (facts.whole_groups && !hardware.reorders_lanes())) {
      in_block[0] = hardware.metal_index(builder, in_block[0]);
      take_from_block(in_block);
    } else {
      Value* index = block_has_group_shape(facts) ? flatten(in_block, dispatch_size_) : in_block[0];
      derive_from_index(hardware.metal_index(builder, index));
    }
    if (facts.whole_groups) exists_ = builder.getTrue();
    lane_ = builder.CreateAnd(facts.lanes_in_one_row ? in_group_[0] : index_, simdgroup_width - 1);
  }

  /// Whether the group has this thread.
  Value* exists() const { return exists_; }

  /// Null if `call` asks for no position.
  Value* answer(const llvm::CallBase& call, Primitive primitive) const {
    switch (primitive) {
      case Primitive::thread_in_group:
        return on_axis(in_group_, call);
      case Primitive::thread_index:
        return index_;
      case Primitive::lane:
        return lane_;
      case Primitive::simdgroup_index:
        return builder_.CreateUDiv(index_, builder_.getInt32(simdgroup_width));
      case Primitive::group_in_grid:
        return on_axis(group_, call);
      case Primitive::group_size:
        return on_axis(size_, call);
      case Primitive::dispatch_group_size:
        return on_axis(dispatch_size_, call);
      case Primitive::groups_per_grid:
        return on_axis(groups_, call);
      case Primitive::threads_per_grid:
        return on_axis(threads_, call);
      default:
        return nullptr;
    }
  }

 private:
  static Value* on_axis(const Triple& values, const llvm::CallBase& call) {
    return values.at(ir::constant_argument(call, 0));
  }

  void read_geometry(const Hardware& hardware, const LaunchFacts& facts) {
    llvm::MDNode* size_range =
        llvm::MDBuilder(builder_.getContext()).createRange({32, 1}, {32, max_threads_per_group + 1});
    for (unsigned axis = 0; axis < 3; ++axis) {
      llvm::LoadInst* given = read_header(builder_, offsetof(LaunchHeader, geometry.group_size), axis);
      given->setMetadata(llvm::LLVMContext::MD_range, size_range);
      Value* size =
          facts.tiling ? builder_.getInt32(facts.tiling->group_size[axis]) : static_cast<Value*>(given);
      size_[axis] = dispatch_size_[axis] = size;
      threads_[axis] = read_header(builder_, offsetof(LaunchHeader, geometry.threads), axis);
      groups_[axis] = read_header(builder_, offsetof(LaunchHeader, geometry.groups), axis);
      group_[axis] = builder_.CreateNUWAdd(hardware.block_in_grid(builder_, axis),
                                           read_header(builder_, offsetof(LaunchHeader, first_group), axis));
      if (facts.whole_groups) continue;
      Value* left = builder_.CreateNUWSub(threads_[axis], builder_.CreateNUWMul(group_[axis], size));
      size_[axis] = builder_.CreateBinaryIntrinsic(intrinsic::umin, size, left);
    }
  }

  Value* flatten(const Triple& position, const Triple& size) {
    Value* row = builder_.CreateAdd(builder_.CreateMul(position[2], size[1]), position[1]);
    return builder_.CreateAdd(builder_.CreateMul(row, size[0]), position[0]);
  }

  // The mask changes nothing for a thread that exists, but shows LLVM the range.
  Value* bounded(Value* position) { return builder_.CreateAnd(position, max_threads_per_group - 1); }

  void take_from_block(const Triple& in_block) {
    in_group_ = in_block;
    index_ = bounded(flatten(in_block, size_));
    exists_ = builder_.getTrue();
    for (unsigned axis = 0; axis < 3; ++axis) {
      exists_ = builder_.CreateAnd(exists_, builder_.CreateICmpULT(in_block[axis], size_[axis]));
    }
  }

  void derive_from_index(Value* index) {
    index_ = bounded(index);
    Value* row = builder_.CreateUDiv(index_, size_[0]);
    in_group_ = {builder_.CreateURem(index_, size_[0]), builder_.CreateURem(row, size_[1]),
                 builder_.CreateUDiv(row, size_[1])};
    exists_ =
        builder_.CreateICmpULT(index_, builder_.CreateMul(builder_.CreateMul(size_[0], size_[1]), size_[2]));
  }

  llvm::IRBuilder<>& builder_;
  Triple threads_{};
  Triple groups_{};
  Triple dispatch_size_{};
  Triple size_{};
  Triple group_{};
  Triple in_group_{};
  Value* index_ = nullptr;
  Value* lane_ = nullptr;
  Value* exists_ = nullptr;
};

}  // namespace

void lower_positions(llvm::Function& function, const Hardware& hardware, const LaunchFacts& facts,
                     bool groups_are_one_row) {
  llvm::BasicBlock& prologue = function.getEntryBlock();
  llvm::BasicBlock* body = prologue.splitBasicBlock(ir::gather_allocas(function));
  llvm::IRBuilder<> builder(prologue.getTerminator());
  const Positions positions(builder, hardware, facts, groups_are_one_row);

  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    const auto primitive = ir::primitive_of(instruction);
    if (Value* value =
            primitive ? positions.answer(llvm::cast<llvm::CallBase>(instruction), *primitive) : nullptr) {
      instruction.replaceAllUsesWith(value);
      instruction.eraseFromParent();
    }
  }

  llvm::BasicBlock* absent = llvm::BasicBlock::Create(function.getContext(), "absent", &function);
  llvm::ReturnInst::Create(function.getContext(), absent);
  builder.CreateCondBr(positions.exists(), body, absent);
  prologue.getTerminator()->eraseFromParent();
}

}  // namespace galvan::gpu
