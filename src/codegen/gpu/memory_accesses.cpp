#include "codegen/gpu/memory_accesses.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "codegen/gpu/memory_order.h"
#include "ir/analysis/objects_behind.h"

namespace galvan::gpu {

using llvm::Value;

namespace {

/// Null unless the address shows that it is one of the library's vectors.
llvm::Type* vector_element_at(const Value& pointer) {
  const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(&pointer);
  const Value* place = cast ? cast->getPointerOperand() : &pointer;
  llvm::Type* type = nullptr;
  if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(place)) type = element->getResultElementType();
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(place)) type = variable->getAllocatedType();
  if (!type || !type->isStructTy() || llvm::cast<llvm::StructType>(type)->isLiteral() ||
      !type->getStructName().starts_with("struct.__galvan::vector"))
    return nullptr;
  while (type->getNumContainedTypes() != 0) type = type->getContainedType(0);
  return type;
}

}  // namespace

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

void trust_only_elements_in_copies(llvm::Module& module) {
  const auto is_in_buffer = [](const Value* pointer) {
    return pointer->stripPointerCasts()->getType()->getPointerAddressSpace() == ir::device_space;
  };
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction);
      if (!copy) continue;
      llvm::Type* element = vector_element_at(*copy->getRawSource());
      if (!element) element = vector_element_at(*copy->getRawDest());
      if (!element) continue;
      const llvm::Align trusted = module.getDataLayout().getABITypeAlign(element);
      if (is_in_buffer(copy->getRawSource()))
        copy->setSourceAlignment(std::min(copy->getSourceAlign().valueOrOne(), trusted));
      if (is_in_buffer(copy->getRawDest()))
        copy->setDestAlignment(std::min(copy->getDestAlign().valueOrOne(), trusted));
    }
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
