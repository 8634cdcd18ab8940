#include "codegen/ptx/launch_control.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstddef>

#include "abi/ptx.h"
#include "codegen/gpu/launch_values.h"
#include "codegen/ptx/special_registers.h"
#include "ir/transforms/gather_allocas.h"

namespace galvan::ptx {

void control_launch(llvm::Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(), ir::gather_allocas(function));
  builder.SetCurrentDebugLocation({});

  const auto only_if = [&](llvm::Value* condition, auto add) {
    llvm::Instruction* next = &*builder.GetInsertPoint();
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, next, /*Unreachable=*/false));
    add();
    builder.SetInsertPoint(next);
  };
  const auto wait = [&] { builder.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_wait, {}); };
  llvm::Value* control = gpu::read_parameter(builder, builder.getInt32Ty(), offsetof(LaunchHeader, control));
  const auto has = [&](std::uint32_t bit) {
    return builder.CreateIsNotNull(builder.CreateAnd(control, bit));
  };

  only_if(builder.CreateIsNotNull(control), [&] {
    only_if(has(launch_control::waits), wait);
    only_if(has(launch_control::starts_next),
            [&] { builder.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_launch_dependents, {}); });
    llvm::Value* is_surplus = builder.getFalse();
    llvm::Value* axes_past_zero = builder.getInt32(0);
    for (unsigned axis = 0; axis < block_registers.size(); ++axis) {
      llvm::Value* block = builder.CreateIntrinsic(block_registers[axis], {});
      llvm::Value* groups = gpu::read_header(builder, offsetof(LaunchHeader, geometry.groups), axis);
      is_surplus = builder.CreateOr(builder.CreateICmpUGE(block, groups), is_surplus);
      axes_past_zero = builder.CreateAdd(
          builder.CreateZExt(builder.CreateIsNotNull(block), builder.getInt32Ty()), axes_past_zero);
    }
    only_if(is_surplus, [&] {
      // A whole layer that waits could fill the GPU.
      only_if(builder.CreateICmpEQ(axes_past_zero, builder.getInt32(1)), wait);
      llvm::Instruction* way_on = &*builder.GetInsertPoint();
      builder.CreateRetVoid();
      way_on->eraseFromParent();
    });
  });
}

}  // namespace galvan::ptx
