#include "codegen/gpu/memory_order.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "codegen/gpu/memory_accesses.h"
#include "ir/transforms/long_blocks.h"
#include "ir/transforms/spin_loops.h"

namespace galvan::gpu {
namespace {

using llvm::AtomicOrdering;
using llvm::Instruction;

AtomicOrdering order_of(const Instruction& instruction) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return store->getOrdering();
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) return fence->getOrdering();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return update->getOrdering();
  const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  return swap ? swap->getMergedOrdering() : AtomicOrdering::NotAtomic;
}

llvm::CallInst* pin_before(Instruction& place) {
  llvm::CallInst* call = ir::order_accesses_at(place);
  call->setDoesNotThrow();
  return call;
}

}  // namespace

bool acquires(const Instruction& instruction) {
  return !llvm::isa<llvm::StoreInst>(instruction) && llvm::isAcquireOrStronger(order_of(instruction));
}

void pin_acquires(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    if (acquires(instruction)) pin_before(*instruction.getNextNode());
  }
}

void pin_releases(llvm::Function& function) {
  ir::hide_release_anchors(function, [](llvm::IRBuilder<>& builder) {
    // The ways back must stay joined, or the failed attempts become a loop of their own.
    pin_before(*builder.GetInsertPoint()->getSuccessor(1)->getTerminator())
        ->addFnAttr(llvm::Attribute::NoDuplicate);
    // What does not change from round to round could be tested in front of the loop.
    return builder.CreateICmpNE(builder.CreateIntrinsic(llvm::Intrinsic::readcyclecounter, {}),
                                builder.getInt64(~0ULL));
  });
}

void narrow_atomic_scopes(llvm::Function& function, std::string_view threadgroup_scope,
                          std::string_view device_scope) {
  for (Instruction& instruction : llvm::instructions(function)) {
    const llvm::Value* pointer = accessed_pointer(instruction);
    if (!pointer || !instruction.isAtomic()) continue;
    const bool is_shared = pointer->getType()->getPointerAddressSpace() == ir::threadgroup_space;
    llvm::setAtomicSyncScopeID(&instruction, function.getContext().getOrInsertSyncScopeID(
                                                 is_shared ? threadgroup_scope : device_scope));
  }
}

void fence_ordered_updates(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    const AtomicOrdering order = order_of(instruction);
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      update->setOrdering(AtomicOrdering::Monotonic);
    } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      swap->setSuccessOrdering(AtomicOrdering::Monotonic);
      swap->setFailureOrdering(AtomicOrdering::Monotonic);
    } else {
      continue;
    }
    const llvm::SyncScope::ID scope =
        llvm::getAtomicSyncScopeID(&instruction).value_or(llvm::SyncScope::System);
    if (llvm::isReleaseOrStronger(order)) llvm::IRBuilder<>(&instruction).CreateFence(order, scope);
    if (llvm::isAcquireOrStronger(order))
      llvm::IRBuilder<>(instruction.getNextNode()).CreateFence(AtomicOrdering::Acquire, scope);
  }
}

}  // namespace galvan::gpu
