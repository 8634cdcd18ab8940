#include "ir/tiling/variables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "ir/analysis/source_names.h"
#include "ir/kernel.h"
#include "ir/transforms/threadgroup_memory.h"

namespace galvan::ir::tiling {

llvm::GlobalVariable& create_variable(llvm::Module& module, const llvm::Twine& name, std::uint64_t bytes) {
  llvm::Type* type = llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), bytes);
  auto* variable = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                            llvm::UndefValue::get(type), name + ".tile", nullptr,
                                            llvm::GlobalValue::NotThreadLocal, threadgroup_space);
  variable->setAlignment(llvm::Align(variable_alignment));
  return *variable;
}

llvm::GlobalVariable& create_variable(llvm::GlobalVariable& original, std::uint64_t bytes) {
  llvm::GlobalVariable& variable = create_variable(*original.getParent(), source_name(original), bytes);
  variable.setAlignment(std::max(*variable.getAlign(), original.getAlign().valueOrOne()));
  return variable;
}

llvm::GlobalVariable* as_variable(const llvm::Value* value) {
  auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(const_cast<llvm::Value*>(value));
  return variable && variable->getAddressSpace() == threadgroup_space ? variable : nullptr;
}

std::uint64_t size_of(const llvm::GlobalVariable& variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

std::uint64_t threadgroup_bytes(llvm::Module& module) {
  return lay_out_threadgroup_variables(module).size;
}

}  // namespace galvan::ir::tiling
