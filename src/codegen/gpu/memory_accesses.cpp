#include "codegen/gpu/memory_accesses.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "codegen/gpu/memory_order.h"
#include "ir/analysis/objects_behind.h"

namespace galvan::gpu {

using llvm::Value;

const Value* accessed_pointer(const llvm::Instruction& instruction) {
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return update->getPointerOperand();
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return swap->getPointerOperand();
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return block->getRawDest();
  return llvm::getLoadStorePointerOperand(&instruction);
}

bool is_plain_access_to_memory(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isAtomic() &&
         llvm::getLoadStoreAddressSpace(&instruction) != ir::thread_space;
}

void trust_only_scalar_alignment(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (!is_plain_access_to_memory(access)) continue;
    llvm::Type* scalar = llvm::getLoadStoreType(&access)->getScalarType();
    const llvm::Align trusted = std::min(function.getDataLayout().getABITypeAlign(scalar), llvm::Align(4));
    llvm::setLoadStoreAlignment(&access, std::min(llvm::getLoadStoreAlignment(&access), trusted));
  }
}

void mark_read_only_loads(ir::Kernel& kernel) {
  // What it acquires may come from the host, or from a kernel on another queue.
  if (llvm::any_of(llvm::instructions(*kernel.entry), acquires)) return;
  llvm::SmallPtrSet<const Value*, 8> written;
  for (const llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
    const Value* pointer = accessed_pointer(instruction);
    if (!pointer || llvm::isa<llvm::LoadInst>(instruction)) continue;
    for (const Value* object : ir::objects_behind(pointer)) {
      if (llvm::isa<llvm::AllocaInst, llvm::Constant>(object)) continue;
      if (object->getType()->getPointerAddressSpace() == ir::threadgroup_space) continue;
      // A pointer from memory, or one whose const was cast away, may lead into any buffer.
      const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
      if (!argument || !kernel.signature.parameters[argument->getArgNo()].is_writable) return;
      written.insert(argument);
    }
  }
  const auto is_read_only = [&](const Value* object) {
    return llvm::isa<llvm::Argument>(object) &&
           object->getType()->getPointerAddressSpace() == ir::device_space && !written.contains(object);
  };
  for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load && load->isSimple() &&
        llvm::all_of(ir::objects_behind(load->getPointerOperand()), is_read_only)) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(*kernel.context, {}));
    }
  }
}

}  // namespace galvan::gpu
