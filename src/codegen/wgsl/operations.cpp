#include "codegen/wgsl/operations.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace galvan::wgsl {
namespace {

constexpr std::string_view name_prefix = "wgsl ";

}  // namespace

llvm::Value* operation(llvm::IRBuilder<>& builder, std::string_view pattern, Effect effect,
                       llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      std::string(name_prefix).append(pattern), llvm::FunctionType::get(result, types, false));
  llvm::CallInst* call = builder.CreateCall(callee, arguments);
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  if (effect == Effect::none) call->setDoesNotAccessMemory();
  if (effect == Effect::reads || effect == Effect::reads_own) call->setOnlyReadsMemory();
  if (effect == Effect::reads_own) call->setOnlyAccessesInaccessibleMemory();
  return call;
}

std::optional<std::string_view> pattern_of_operation(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  llvm::StringRef name = call ? call->getCalledOperand()->getName() : "";
  if (!name.consume_front(name_prefix)) return std::nullopt;
  return name;
}

std::optional<Effect> effect_of_operation(const llvm::Value& value) {
  if (!pattern_of_operation(value)) return std::nullopt;
  const auto& call = llvm::cast<llvm::CallInst>(value);
  if (call.doesNotAccessMemory()) return Effect::none;
  if (!call.onlyReadsMemory()) return Effect::writes;
  return call.onlyAccessesInaccessibleMemory() ? Effect::reads_own : Effect::reads;
}

std::string block_word(std::uint32_t offset) {
  return fmt::format("launch[{}][{}]", offset / 16, offset / 4 % 4);
}

llvm::Value* read_block(llvm::IRBuilder<>& builder, std::uint32_t offset) {
  return operation(builder, block_word(offset), Effect::none, builder.getInt32Ty());
}

void replace(llvm::Instruction& instruction, llvm::Value* replacement) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

std::vector<llvm::Instruction*> instructions_of(llvm::Function& function) {
  const auto all = llvm::make_pointer_range(llvm::instructions(function));
  return {all.begin(), all.end()};
}

void refuse_on_webgpu(const ir::Kernel& kernel, const llvm::Instruction& instruction,
                      std::string_view feature) {
  ir::refuse(kernel, instruction, std::string(feature) + " on WebGPU");
}

}  // namespace galvan::wgsl
