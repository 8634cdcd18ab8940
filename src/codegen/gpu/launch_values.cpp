#include "codegen/gpu/launch_values.h"

#include <llvm/Analysis/ValueTracking.h>

namespace galvan::gpu {

llvm::LoadInst* read_parameter(llvm::IRBuilder<>& builder, llvm::Type* type, std::uint64_t offset) {
  llvm::Value* block = builder.GetInsertBlock()->getParent()->getArg(0);
  return builder.CreateLoad(type, builder.CreateInBoundsPtrAdd(block, builder.getInt64(offset)));
}

llvm::LoadInst* read_header(llvm::IRBuilder<>& builder, std::size_t extent_offset, unsigned axis) {
  return read_parameter(builder, builder.getInt32Ty(), extent_offset + axis * sizeof(std::uint32_t));
}

std::optional<std::uint64_t> parameter_offset(const llvm::Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  if (!load) return std::nullopt;
  const llvm::DataLayout& layout = load->getDataLayout();
  std::int64_t offset = 0;
  const auto* block = llvm::dyn_cast<llvm::Argument>(
      llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, layout));
  const auto place = static_cast<std::uint64_t>(offset);
  if (!block || place >= layout.getTypeAllocSize(block->getPointeeInMemoryValueType())) return std::nullopt;
  return place;
}

}  // namespace galvan::gpu
