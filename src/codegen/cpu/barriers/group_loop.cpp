#include "codegen/cpu/barriers/group_loop.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>
#include <bit>
#include <cstddef>

#include "abi/compiled_kernel.h"
#include "codegen/cpu/barriers/progress.h"
#include "codegen/cpu/barriers/split_barriers.h"
#include "codegen/cpu/frame.h"
#include "ir/analysis/memory_bounds.h"
#include "ir/kernel.h"
#include "ir/primitives.h"

namespace galvan::cpu {
namespace {

using ir::Primitive;
using llvm::Value;
using Axes = std::array<Value*, 3>;

enum EntryParameter : unsigned { arguments, first_group, group_count, threadgroup_memory, frames };

class GroupLoopBuilder {
 public:
  explicit GroupLoopBuilder(const GroupLoop& parts) : parts_(parts), builder_(parts.simdgroup.getContext()) {}

  llvm::Function* build() {
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Type* count = builder_.getInt64Ty();
    entry_ = llvm::Function::Create(
        llvm::FunctionType::get(builder_.getVoidTy(), {pointer, count, count, pointer, pointer}, false),
        llvm::Function::ExternalLinkage, entry_symbol, parts_.simdgroup.getParent());
    entry_->setDoesNotThrow();
    entry_->addFnAttr(llvm::Attribute::NullPointerIsValid);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(builder_.getContext(), "entry", entry_));
    Value* budget = create_budget(builder_);
    load_launch();
    run_groups();
    builder_.CreateRetVoid();

    llvm::InlineFunctionInfo info;
    llvm::InlineFunction(*call_, info, false, nullptr, false);
    entry_->setSubprogram(parts_.simdgroup.getSubprogram());
    parts_.simdgroup.eraseFromParent();
    replace_positions();
    replace(parts_.threadgroup_memory, group_memory_);
    replace(parts_.frame.base(), frame_);
    replace(parts_.budget, budget);
    return entry_;
  }

 private:
  void load_launch() {
    group_memory_ = builder_.CreateAddrSpaceCast(entry_->getArg(threadgroup_memory),
                                                 builder_.getPtrTy(ir::threadgroup_space));
    const auto read = [&](llvm::Type* type, std::size_t offset) {
      return builder_.CreateLoad(type,
                                 builder_.CreatePtrAdd(entry_->getArg(arguments), builder_.getInt64(offset)));
    };
    for (const auto& [position, slot] : llvm::enumerate(parts_.arguments.slots)) {
      sizes_.push_back(read(builder_.getInt64Ty(), parts_.arguments.bound_of(position)));
      befores_.push_back(slot.before != 0 ? static_cast<Value*>(read(builder_.getInt64Ty(), slot.before))
                                          : builder_.getInt64(0));
      arguments_.push_back(
          slot.kind == SlotKind::threadgroup
              ? builder_.CreatePtrAdd(group_memory_, read(builder_.getInt64Ty(), slot.offset))
              : read(parts_.simdgroup.getArg(position)->getType(), slot.offset));
    }
    const auto load = [&](std::size_t extent, unsigned axis) {
      return read(builder_.getInt32Ty(), extent + (axis * sizeof(std::uint32_t)));
    };
    for (unsigned axis = 0; axis < 3; ++axis) {
      threads_[axis] = load(offsetof(LaunchHeader, geometry.threads), axis);
      dispatch_size_[axis] = load(offsetof(LaunchHeader, geometry.group_size), axis);
      groups_[axis] = load(offsetof(LaunchHeader, geometry.groups), axis);
    }
  }

  /// A loop that runs at least once. `body` gets the state, updates it, and returns whether to go round
  /// again.
  void repeat(llvm::MutableArrayRef<Value*> state, llvm::function_ref<Value*()> body) {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* round = llvm::BasicBlock::Create(builder_.getContext(), "round", entry_);
    builder_.CreateBr(round);
    builder_.SetInsertPoint(round);
    llvm::SmallVector<llvm::PHINode*> phis;
    for (Value*& value : state) {
      phis.push_back(builder_.CreatePHI(value->getType(), 2));
      phis.back()->addIncoming(std::exchange(value, phis.back()), before);
    }
    Value* again = body();
    for (const auto& [phi, value] : llvm::zip(phis, state))
      phi->addIncoming(value, builder_.GetInsertBlock());
    llvm::BasicBlock* after = llvm::BasicBlock::Create(builder_.getContext(), "after", entry_);
    builder_.CreateCondBr(again, round, after);
    builder_.SetInsertPoint(after);
  }

  /// `count` is not zero.
  void count_up(Value* count, llvm::function_ref<void(Value*)> body) {
    Value* index = builder_.getInt32(0);
    repeat(index, [&] {
      body(index);
      index = builder_.CreateNUWAdd(index, builder_.getInt32(1));
      return builder_.CreateICmpNE(index, count);
    });
  }

  /// Steps `position` like an odometer, x first, and by `step` there.
  void advance(llvm::MutableArrayRef<Value*> position, Value* step) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      Value* next = builder_.CreateAdd(position[axis], step);
      Value* carry = builder_.CreateICmpEQ(next, groups_[axis]);
      position[axis] = builder_.CreateSelect(carry, builder_.getInt32(0), next);
      step = builder_.CreateZExt(carry, builder_.getInt32Ty());
    }
  }

  void enter_group(unsigned axis, Value* position) {
    group_[axis] = position;
    Value* threads_left =
        builder_.CreateSub(threads_[axis], builder_.CreateMul(position, dispatch_size_[axis]));
    size_[axis] = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, threads_left, dispatch_size_[axis]);
  }

  /// A strip is the groups that lie side by side in x.
  void run_groups() {
    std::array<Value*, 4> state{};
    Value* rest = entry_->getArg(first_group);
    for (unsigned axis = 0; axis < 3; ++axis) {
      Value* limit = builder_.CreateZExt(groups_[axis], builder_.getInt64Ty());
      state[axis] = builder_.CreateTrunc(builder_.CreateURem(rest, limit), builder_.getInt32Ty());
      rest = builder_.CreateUDiv(rest, limit);
    }
    Value*& remaining = state[3] = entry_->getArg(group_count);
    repeat(state, [&] {
      for (unsigned axis = 0; axis < 3; ++axis) enter_group(axis, state[axis]);
      Value* rest_of_strip =
          builder_.CreateZExt(builder_.CreateSub(groups_[0], state[0]), builder_.getInt64Ty());
      Value* taken = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, rest_of_strip, remaining);
      Value* count = builder_.CreateTrunc(taken, builder_.getInt32Ty());
      run_strip(state[0], count);
      advance(state, count);
      remaining = builder_.CreateSub(remaining, taken);
      return builder_.CreateIsNotNull(remaining);
    });
  }

  void run_strip(Value* first, Value* count) {
    const auto for_each_group = [&](llvm::function_ref<void()> body) {
      count_up(count, [&](Value* index) {
        create_tick(builder_, parts_.budget, parts_.untimed_work * (max_threads_per_group / simdgroup_width));
        enter_group(0, builder_.CreateAdd(first, index));
        body();
      });
    };
    if (!parts_.rows_span_groups) return for_each_group([&] { run_group(); });
    const auto run = [&] { run_simdgroup(builder_.getTrue(), builder_.getFalse()); };
    for_each_row([&](Value* row) { for_each_group([&] { for_each_simdgroup(row, run); }); });
  }

  /// Each round takes every simdgroup to its next barrier or yield, or to its end. Those at a barrier stay
  /// there while another has only yielded.
  void run_group() {
    llvm::BasicBlock& entry = entry_->getEntryBlock();
    Value* waiting = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(builder_.getInt32Ty());
    const auto read_waiting = [&] { return builder_.CreateLoad(builder_.getInt32Ty(), waiting); };
    std::array<Value*, 2> state{builder_.getTrue(), builder_.getFalse()};
    Value*& is_first_round = state[0];
    Value*& some_have_yielded = state[1];
    repeat(state, [&] {
      builder_.CreateStore(builder_.getInt32(0), waiting);
      const auto run = [&] {
        Value* barrier = run_simdgroup(is_first_round, some_have_yielded);
        builder_.CreateStore(builder_.CreateOr(read_waiting(), barrier), waiting);
      };
      for_each_row([&](Value* row) { for_each_simdgroup(row, run); });
      is_first_round = builder_.getFalse();
      some_have_yielded = parts_.has_yields ? is_yield_number(read_waiting()) : builder_.getFalse();
      return parts_.has_barriers ? builder_.CreateIsNotNull(read_waiting()) : builder_.getFalse();
    });
  }

  Value* simdgroups_for(Value* threads) {
    return builder_.CreateUDiv(builder_.CreateAdd(threads, builder_.getInt32(simdgroup_width - 1)),
                               builder_.getInt32(simdgroup_width));
  }

  Value* threads_in_group() { return builder_.CreateMul(builder_.CreateMul(size_[0], size_[1]), size_[2]); }

  /// Where a group's rows are packed into simdgroups, each of those counts as a row.
  void for_each_row(llvm::function_ref<void(Value* row)> body) {
    if (!parts_.lanes_in_one_row) return count_up(simdgroups_for(threads_in_group()), body);
    count_up(size_[2], [&](Value* z) {
      count_up(size_[1], [&](Value* y) {
        first_thread_ = {nullptr, y, z};
        body(builder_.CreateAdd(builder_.CreateMul(z, size_[1]), y));
      });
    });
  }

  void for_each_simdgroup(Value* row, llvm::function_ref<void()> body) {
    Value* width = builder_.getInt32(simdgroup_width);
    const auto run = [&](Value* index, Value* threads_left) {
      simdgroup_ = index;
      first_index_ = builder_.CreateMul(index, width);
      Value* lanes = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, threads_left, width);
      mask_ = builder_.CreateLShr(builder_.getInt32(~0U), builder_.CreateSub(width, lanes));
      body();
    };
    if (!parts_.lanes_in_one_row)
      return run(row, builder_.CreateSub(threads_in_group(), builder_.CreateMul(row, width)));
    Value* count = simdgroups_for(size_[0]);
    count_up(count, [&](Value* x) {
      first_thread_[0] = builder_.CreateMul(x, width);
      run(builder_.CreateAdd(builder_.CreateMul(row, count), x),
          builder_.CreateSub(size_[0], first_thread_[0]));
    });
  }

  Value* is_yield_number(Value* number) {
    return builder_.CreateIsNotNull(builder_.CreateAnd(number, yield_bit));
  }

  /// Returns the barrier or yield at which the simdgroup now waits, or 0.
  Value* run_simdgroup(Value* is_first_round, Value* some_have_yielded) {
    Value* zero = builder_.getInt32(0);
    const auto call = [&](Value* resume_point) {
      arguments_.append({mask_, resume_point});
      return call_ = builder_.CreateCall(&parts_.simdgroup, arguments_);
    };
    frame_ = entry_->getArg(frames);
    // With no barrier, simdgroups run one after another and can share a frame.
    if (!parts_.has_barriers) return call(zero);

    Value* number = builder_.CreateZExt(simdgroup_, builder_.getInt64Ty());
    frame_ =
        builder_.CreatePtrAdd(frame_, builder_.CreateMul(number, builder_.getInt64(parts_.frame.size())));
    Value* resume_point =
        builder_.CreateSelect(is_first_round, zero, builder_.CreateLoad(builder_.getInt32Ty(), frame_));
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    llvm::BasicBlock* unfinished = llvm::BasicBlock::Create(builder_.getContext(), "unfinished", entry_);
    llvm::BasicBlock* after = llvm::BasicBlock::Create(builder_.getContext(), "after", entry_);
    Value* goes_on = builder_.CreateSelect(some_have_yielded, is_yield_number(resume_point),
                                           builder_.CreateIsNotNull(resume_point));
    builder_.CreateCondBr(builder_.CreateOr(is_first_round, goes_on), unfinished, after);
    builder_.SetInsertPoint(unfinished);
    builder_.CreateStore(call(resume_point), frame_);
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
    llvm::PHINode* barrier = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    barrier->addIncoming(parts_.has_yields ? resume_point : zero, before);
    barrier->addIncoming(call_, unfinished);
    return barrier;
  }

  Value* position(Primitive primitive, const llvm::CallBase& call) const {
    if (primitive == Primitive::thread_index) return first_index_;
    if (primitive == Primitive::simdgroup_index) return simdgroup_;
    const Axes& axes = primitive == Primitive::thread_in_group       ? first_thread_
                       : primitive == Primitive::group_in_grid       ? group_
                       : primitive == Primitive::group_size          ? size_
                       : primitive == Primitive::dispatch_group_size ? dispatch_size_
                       : primitive == Primitive::groups_per_grid     ? groups_
                                                                     : threads_;
    return axes.at(ir::constant_argument(call, 0));
  }

  void replace_positions() {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*entry_))) {
      if (const auto primitive = ir::primitive_of(instruction)) {
        instruction.replaceAllUsesWith(position(*primitive, llvm::cast<llvm::CallBase>(instruction)));
        instruction.eraseFromParent();
      } else if (const auto bound = ir::as_argument_bound(instruction)) {
        instruction.replaceAllUsesWith((bound->is_size ? sizes_ : befores_)[bound->parameter]);
        instruction.eraseFromParent();
      }
    }
  }

  static void replace(llvm::GlobalVariable& stand_in, Value* address) {
    llvm::convertUsersOfConstantsToInstructions({&stand_in});
    stand_in.replaceAllUsesWith(address);
    stand_in.eraseFromParent();
  }

  const GroupLoop& parts_;
  llvm::IRBuilder<> builder_;
  llvm::Function* entry_ = nullptr;
  llvm::CallInst* call_ = nullptr;
  llvm::SmallVector<Value*> arguments_;
  llvm::SmallVector<Value*> sizes_;
  llvm::SmallVector<Value*> befores_;
  Value* group_memory_ = nullptr;
  Value* frame_ = nullptr;
  Axes threads_{}, dispatch_size_{}, groups_{}, group_{}, size_{}, first_thread_{};
  Value* simdgroup_ = nullptr;
  Value* first_index_ = nullptr;
  Value* mask_ = nullptr;
};

/// Exact for numbers up to 1024, and unlike a division it is one vector instruction.
Value* small_quotient(llvm::IRBuilder<>& builder, Value* dividend, Value* divisor) {
  constexpr unsigned fraction_bits = 20;
  Value* reciprocal = builder.CreateAdd(
      builder.CreateUDiv(builder.getInt32((1U << fraction_bits) - 1), divisor), builder.getInt32(1));
  return builder.CreateLShr(builder.CreateMul(dividend, reciprocal), fraction_bits);
}

}  // namespace

llvm::Function* build_group_loop(const GroupLoop& parts) {
  return GroupLoopBuilder(parts).build();
}

void derive_positions_from_index(llvm::Function& thread, std::uint32_t narrow_row) {
  llvm::Module& module = *thread.getParent();
  llvm::IRBuilder<> builder(&*thread.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* rest = builder.CreateCall(ir::declare(module, Primitive::thread_index));
  Axes position{};
  if (narrow_row != 0) {
    position = {builder.CreateAnd(rest, narrow_row - 1),
                builder.CreateLShr(rest, std::countr_zero(narrow_row)), builder.getInt32(0)};
  }
  for (unsigned axis = 0; narrow_row == 0 && axis < 2; ++axis) {
    Value* size = builder.CreateCall(ir::declare(module, Primitive::group_size), builder.getInt32(axis));
    Value* quotient = small_quotient(builder, rest, size);
    position[axis] = builder.CreateSub(rest, builder.CreateMul(quotient, size));
    position[2] = rest = quotient;
  }
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(thread))) {
    if (ir::primitive_of(instruction) != Primitive::thread_in_group) continue;
    instruction.replaceAllUsesWith(
        position.at(ir::constant_argument(llvm::cast<llvm::CallBase>(instruction), 0)));
    instruction.eraseFromParent();
  }
}

}  // namespace galvan::cpu
