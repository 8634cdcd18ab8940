#include "ir/tiling/thread_values.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Instructions.h>

#include "ir/primitives.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

std::int64_t number_in(const llvm::Constant* constant) {
  return llvm::cast<llvm::ConstantInt>(constant)->getSExtValue();
}

llvm::Constant* offset_constant(const llvm::Value& pointer, std::uint64_t offset) {
  return llvm::ConstantInt::get(llvm::Type::getInt64Ty(pointer.getContext()), offset);
}

}  // namespace

const ThreadValues::Values& ThreadValues::of(llvm::Value& value) {
  const auto [known, is_new] = known_.try_emplace(&value);
  if (is_new) known->second = evaluate(value);
  return known->second;
}

ThreadValues::Values ThreadValues::evaluate(llvm::Value& value) {
  if (as_variable(&value)) return Values(facts_.threads(), offset_constant(value, 0));
  if (auto* number = llvm::dyn_cast<llvm::ConstantInt>(&value)) return Values(facts_.threads(), number);
  if (auto* element = llvm::dyn_cast<llvm::GEPOperator>(&value)) return offsets(*element);
  if (llvm::isa<llvm::AddrSpaceCastOperator, llvm::FreezeInst>(value))
    return of(*llvm::cast<llvm::User>(value).getOperand(0));
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  if (!instruction || !value.getType()->isIntegerTy() || llvm::isa<llvm::PHINode>(value)) return {};
  if (primitive_of(value)) return positions(llvm::cast<llvm::CallBase>(value));
  if (instruction->mayReadFromMemory()) return {};

  llvm::SmallVector<const Values*, 3> sources;
  llvm::SmallVector<llvm::Constant*, 4> operands;
  for (llvm::Value* operand : instruction->operand_values()) {
    operands.push_back(llvm::dyn_cast<llvm::Function>(operand));
    if (operands.back()) continue;
    if (!operand->getType()->isIntegerTy() || sources.emplace_back(&of(*operand))->empty()) return {};
  }
  Values values(facts_.threads());
  for (auto [thread, result] : llvm::enumerate(values)) {
    for (auto [operand, source] : llvm::zip(operands, sources)) operand = (*source)[thread];
    result = llvm::ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
    if (!llvm::isa_and_nonnull<llvm::ConstantInt>(result)) return {};
  }
  return values;
}

ThreadValues::Values ThreadValues::positions(llvm::CallBase& call) const {
  std::uint32_t period = 1;
  std::uint32_t count = facts_.threads();
  const Primitive primitive = *primitive_of(call);
  if (primitive == Primitive::thread_in_group) {
    const std::uint32_t axis = constant_argument(call, 0);
    for (std::uint32_t lower = 0; lower < axis; ++lower) period *= facts_.group_size.at(lower);
    count = facts_.group_size.at(axis);
  } else if (primitive == Primitive::lane) {
    count = simdgroup_width;
  } else if (primitive == Primitive::simdgroup_index) {
    period = simdgroup_width;
  } else if (primitive != Primitive::thread_index) {
    return {};
  }
  Values values;
  for (std::uint32_t thread = 0; thread < facts_.threads(); ++thread)
    values.push_back(llvm::ConstantInt::get(call.getType(), thread / period % count));
  return values;
}

ThreadValues::Values ThreadValues::offsets(llvm::GEPOperator& element) {
  Values values = of(*element.getPointerOperand());
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> terms;
  llvm::APInt constant(64, 0);
  if (values.empty() || !element.collectOffset(layout_, 64, terms, constant)) return {};
  llvm::SmallVector<std::pair<const Values*, std::uint64_t>> indices;
  for (const auto& [index, factor] : terms) {
    if (indices.emplace_back(&of(*index), factor.getZExtValue()).first->empty()) return {};
  }
  for (auto [thread, value] : llvm::enumerate(values)) {
    std::uint64_t sum = number_in(value) + constant.getZExtValue();
    for (const auto& [index, factor] : indices) sum += number_in((*index)[thread]) * factor;
    value = offset_constant(element, sum);
  }
  return values;
}

std::vector<std::int64_t> ThreadValues::numbers_of(llvm::Value& value) {
  std::vector<std::int64_t> numbers;
  for (const llvm::Constant* each : of(value)) numbers.push_back(number_in(each));
  return numbers;
}

}  // namespace galvan::ir::tiling
