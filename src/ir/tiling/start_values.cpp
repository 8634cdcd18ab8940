#include "ir/tiling/start_values.h"

#include <llvm/Analysis/ValueTracking.h>

#include "ir/primitives.h"
#include "model/launch.h"

namespace galvan::ir::tiling {

using llvm::Instruction;
using llvm::Value;

Axes axis_of(const Value& value) {
  const bool is_position =
      llvm::isa<llvm::CallBase>(value) && primitive_of(value) == Primitive::group_in_grid;
  return is_position ? 1U << constant_argument(llvm::cast<llvm::CallBase>(value), 0) & both_axes : 0;
}

StartValues::StartValues(const Kernel& kernel, std::uint32_t inline_arguments) : kernel_(kernel) {
  for (auto [parameter, argument] : llvm::zip(kernel.signature.parameters, kernel.entry->args())) {
    if (parameter.is_reference || (inline_arguments & inline_argument_bit(parameter)) != 0)
      readable_.insert(&argument);
  }
  for (const Instruction& instruction : kernel.entry->getEntryBlock()) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
      readable_.insert(load->getPointerOperand()->stripInBoundsConstantOffsets());
  }
}

std::optional<Axes> StartValues::axes_of(Value& value) {
  if (const auto known = known_.find(&value); known != known_.end()) return known->second;
  const auto axes = infer(value);
  return known_[&value] = axes;
}

std::optional<Axes> StartValues::infer(Value& value) {
  auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction) return value.getType()->isPointerTy() ? std::nullopt : std::optional<Axes>(0);
  if (const auto primitive = primitive_of(value)) {
    const bool is_of_grid = llvm::is_contained(
        {Primitive::group_in_grid, Primitive::groups_per_grid, Primitive::threads_per_grid}, *primitive);
    return is_of_grid ? std::optional(axis_of(value)) : std::nullopt;
  }
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value))
    return is_launch_value(*load) ? std::optional<Axes>(0) : std::nullopt;
  if (llvm::isa<llvm::PHINode>(value) || !llvm::isSafeToSpeculativelyExecute(instruction))
    return std::nullopt;
  Axes axes = 0;
  for (Value* operand : instruction->operand_values()) {
    const auto own = llvm::isa<llvm::Function>(operand) ? 0 : axes_of(*operand);
    if (!own) return std::nullopt;
    axes |= *own;
  }
  return axes;
}

/// A part of the first element of a `constant` parameter.
bool StartValues::is_launch_value(const llvm::LoadInst& load) const {
  std::int64_t offset = 0;
  const auto* argument = llvm::dyn_cast<llvm::Argument>(
      llvm::GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, load.getDataLayout()));
  if (!argument || !readable_.contains(argument) || !load.hasMetadata(llvm::LLVMContext::MD_invariant_load))
    return false;
  const Parameter& parameter = kernel_.signature.parameters[argument->getArgNo()];
  return parameter.space == AddressSpace::constant && offset >= 0 &&
         offset + load.getDataLayout().getTypeStoreSize(load.getType()) <= parameter.type.size;
}

}  // namespace galvan::ir::tiling
