#include "ir/analysis/memory_bounds.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

#include <algorithm>

#include "ir/analysis/loop_analyses.h"
#include "ir/kernel.h"
#include "ir/primitives.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::ir {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr const char* size_name = "galvan.argument_size";
constexpr const char* before_name = "galvan.argument_before";
constexpr const char* range_name = "galvan.range_around";
enum Member : unsigned { position, size };

Instruction* call_pure(llvm::IRBuilder<>& builder, const char* name, llvm::Type* result,
                       llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<llvm::Type*, 2> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(result, types, false));
  auto* function = llvm::cast<llvm::Function>(llvm::FunctionCallee(callee).getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return builder.CreateCall(callee, arguments);
}

/// Unlike `objects_behind`, this stops at an offset.
llvm::SmallVector<const Value*> choices_of(const Value& root) {
  llvm::SmallVector<const Value*> choices;
  llvm::SmallSetVector<const Value*, 4> reached;
  reached.insert(&root);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (!llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::AddrSpaceCastOperator>(reached[next])) {
      choices.push_back(reached[next]);
      continue;
    }
    for (const Value* operand : llvm::cast<llvm::User>(reached[next])->operand_values()) {
      if (operand->getType()->isPointerTy()) reached.insert(operand);
    }
  }
  return choices;
}

bool calls(const Value& value, const char* name) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  return call && call->getCalledOperand()->getName() == name;
}

}  // namespace

MemoryBounds::MemoryBounds(const Kernel& kernel, bool for_writes, SizeOverride size_override)
    : kernel_(kernel),
      for_writes_(for_writes),
      size_override_(std::move(size_override)),
      positions_(llvm::Type::getInt64Ty(*kernel.context),
                 [this](Value& object) { return measure(object, position); }),
      sizes_(llvm::Type::getInt64Ty(*kernel.context),
             [this](Value& object) { return measure(object, size); }) {}

MemoryBounds::~MemoryBounds() = default;

Bounds MemoryBounds::of(Value& root) {
  return {positions_.of(root), sizes_.of(root)};
}

bool MemoryBounds::always_holds(const Address& address, std::uint64_t bytes) {
  std::uint64_t least = UINT64_MAX;
  for (const Value* object : choices_of(*address.root)) {
    // A launch is refused if a reference's buffer is too short.
    const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
    const Parameter* parameter = argument ? &kernel_.signature.parameters[argument->getArgNo()] : nullptr;
    const bool is_reference =
        parameter && parameter->is_reference && parameter->space != AddressSpace::threadgroup;
    least = std::min(least, fixed_size(*object).value_or(is_reference ? parameter->type.size : 0));
  }
  if (least < bytes || least == UINT64_MAX) return false;
  if (!address.variable) return static_cast<std::uint64_t>(address.constant) <= least - bytes;
  if (!analyses_) analyses_ = std::make_unique<LoopAnalyses>(*kernel_.entry);
  llvm::ScalarEvolution& evolution = analyses_->evolution;
  return evolution.getUnsignedRangeMax(evolution.getSCEV(address.offset)).ule(least - bytes);
}

std::optional<std::uint64_t> MemoryBounds::fixed_size(const Value& object) const {
  if (has_unknown_origin(object)) return std::nullopt;
  if (const auto own = size_override_ ? size_override_(object) : std::nullopt) return own;
  const llvm::DataLayout& layout = kernel_.entry->getDataLayout();
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&object))
    return for_writes_ && variable->isConstant()
               ? 0
               : layout.getTypeAllocSize(variable->getValueType()).getFixedValue();
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&object))
    return variable->getAllocationSize(layout)->getFixedValue();
  return llvm::isa<llvm::Argument>(object) ? std::nullopt : std::optional<std::uint64_t>(0);
}

Value* MemoryBounds::measure(Value& object, unsigned member) {
  llvm::IRBuilder<> builder(&*kernel_.entry->getEntryBlock().getFirstInsertionPt());
  if (!has_unknown_origin(object)) {
    if (const auto fixed = fixed_size(object)) return builder.getInt64(member == size ? *fixed : 0);
    const auto ask = [&](const char* name) {
      return call_pure(builder, name, builder.getInt64Ty(),
                       builder.getInt32(llvm::cast<llvm::Argument>(object).getArgNo()));
    };
    // A read that fails its test is still served, so it need not pay for the rare bytes before a pointer.
    if (!for_writes_ || object.getType()->getPointerAddressSpace() == threadgroup_space)
      return member == size ? static_cast<Value*>(ask(size_name)) : builder.getInt64(0);
    Value* before = ask(before_name);
    return member == size ? builder.CreateAdd(before, ask(size_name)) : before;
  }
  Instruction*& range = ranges_[&object];
  if (!range) {
    if (auto* definition = llvm::dyn_cast<Instruction>(&object))
      builder.SetInsertPoint(*definition->getInsertionPointAfterDef());
    range =
        call_pure(builder, range_name, llvm::StructType::get(builder.getInt64Ty(), builder.getInt64Ty()),
                  {builder.CreateAddrSpaceCast(&object, builder.getPtrTy()), builder.getInt32(for_writes_)});
  }
  return llvm::IRBuilder<>(range->getNextNode()).CreateExtractValue(range, member);
}

bool has_unknown_origin(const Value& object) {
  return !llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst, llvm::ConstantData>(object);
}

std::optional<ArgumentBound> as_argument_bound(const Value& value) {
  const bool is_size = calls(value, size_name);
  if (!is_size && !calls(value, before_name)) return std::nullopt;
  return ArgumentBound{constant_argument(llvm::cast<llvm::CallBase>(value), 0), is_size};
}

bool is_range_lookup(const Value& value) {
  return calls(value, range_name);
}

}  // namespace galvan::ir
