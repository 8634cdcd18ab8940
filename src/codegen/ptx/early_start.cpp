#include "codegen/ptx/early_start.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace galvan::ptx {

void wait_for_earlier_kernel(llvm::Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(),
                            function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto emit = [&](const char* instruction) {
    builder.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), instruction,
                                            "~{memory}", true));
  };
  emit("griddepcontrol.wait;");
  // The next kernel would take up the room that one on another queue needs, which this one may wait for.
  const auto polls = [](const llvm::Instruction& each) { return each.isAtomic() || each.isVolatile(); };
  if (llvm::none_of(llvm::instructions(function), polls)) emit("griddepcontrol.launch_dependents;");
}

}  // namespace galvan::ptx
