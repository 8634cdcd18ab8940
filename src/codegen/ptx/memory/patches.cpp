#include "codegen/ptx/memory/patches.h"

#include <llvm/IR/InstIterator.h>

#include "codegen/gpu/launch_values.h"
#include "codegen/ptx/memory/thread_strides.h"
#include "codegen/ptx/special_registers.h"
#include "ir/kernel.h"

namespace galvan::ptx {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned width_bits = 3;
constexpr unsigned height = 4;
constexpr std::uint64_t near_bytes = 16;
constexpr std::uint64_t far_bytes = 64;

using Strides = std::array<ThreadStride, 2>;

/// Of the first access that may run along y.
std::optional<Strides> find_column(llvm::Function& function) {
  ir::LinearForms forms(function.getDataLayout());
  for (Instruction& instruction : llvm::instructions(function)) {
    Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
    if (!pointer || pointer->getType()->getPointerAddressSpace() != ir::device_space) continue;
    const auto x = ThreadStride::of(*pointer, 0, forms);
    const auto y = ThreadStride::of(*pointer, 1, forms);
    if (x && y && (x->launch_value || x->bytes >= far_bytes) && y->bytes <= near_bytes)
      return Strides{*x, *y};
  }
  return std::nullopt;
}

Value* bytes_of(llvm::IRBuilder<>& builder, const ThreadStride& stride) {
  Value* bytes = builder.getInt64(stride.bytes);
  if (!stride.launch_value) return bytes;
  Value* given = gpu::read_parameter(builder, stride.launch_value->getType(),
                                     gpu::parameter_offset(*stride.launch_value).value_or(0));
  return builder.CreateMul(builder.CreateZExtOrTrunc(given, bytes->getType()), bytes);
}

}  // namespace

void deal_patches(llvm::Function& function) {
  const auto strides = find_column(function);
  if (!strides) return;
  llvm::SmallVector<std::pair<Instruction*, unsigned>> positions;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (const auto axis = axis_of(instruction, thread_registers); axis && *axis < 2)
      positions.emplace_back(&instruction, *axis);
  }

  llvm::IRBuilder<> builder(&function.getEntryBlock(),
                            function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* width = builder.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x, {});
  Value* rows = builder.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_y, {});
  Value* odd = builder.CreateAnd(width, simdgroup_width - 1);
  odd = builder.CreateOr(odd, builder.CreateAnd(rows, height - 1));
  Value* pays = builder.CreateIsNull(odd);
  pays = builder.CreateAnd(
      pays, builder.CreateICmpUGE(bytes_of(builder, (*strides)[0]), builder.getInt64(far_bytes)));
  pays = builder.CreateAnd(
      pays, builder.CreateICmpULE(bytes_of(builder, (*strides)[1]), builder.getInt64(near_bytes)));

  // The two high bits of the lane trade places with the two low bits of y.
  Value* x = builder.CreateIntrinsic(thread_registers[0], {});
  Value* y = builder.CreateIntrinsic(thread_registers[1], {});
  Value* mask = builder.CreateSelect(pays, builder.getInt32(height - 1), builder.getInt32(0));
  Value* flips = builder.CreateAnd(builder.CreateXor(builder.CreateLShr(x, width_bits), y), mask);
  const std::array dealt = {builder.CreateXor(x, builder.CreateShl(flips, width_bits)),
                            builder.CreateXor(y, flips)};
  for (const auto& [position, axis] : positions) {
    position->replaceAllUsesWith(dealt.at(axis));
    position->eraseFromParent();
  }
}

}  // namespace galvan::ptx
