#include "ir/needs.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "ir/transforms/convergence.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::ir::need {
namespace {

bool calls_a_body(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (!call || call->isInlineAsm()) return false;
  return !call->getCalledFunction() || !call->getCalledFunction()->isDeclaration();
}

const llvm::Value* find_uncanonical_control_flow(const Compilation& compilation) {
  llvm::Function& entry = compilation.entry();
  const llvm::DominatorTree dominators(entry);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::BasicBlock& block : entry) {
    if (!dominators.isReachableFromEntry(&block)) return &block;
    if (llvm::isa<llvm::SwitchInst>(block.getTerminator())) return block.getTerminator();
  }
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&entry);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops)) return &entry;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm() || !loop->isLCSSAForm(dominators)) return loop->getHeader();
  }
  return nullptr;
}

bool moves_several_values(const llvm::Instruction& instruction) {
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return false;
  const llvm::Type* type = llvm::getLoadStoreType(&instruction);
  return type->isVectorTy() || type->isAggregateType();
}

bool has_unsplit_address(llvm::Instruction& access) {
  if (pointer_operand_index(access) < 0) return false;
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(address_of(access).root);
  if (!step) return false;
  // A loaded pointer stays a root when the value that was stored takes the load's place.
  const auto stores_it = [&](const llvm::User* user) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    return store && store->getValueOperand() == step;
  };
  if (llvm::any_of(step->users(), stores_it)) return false;
  // Once placed, a private variable starts somewhere in memory that only a declaration stands for.
  const auto* memory = llvm::dyn_cast<llvm::GlobalVariable>(step->getPointerOperand());
  return !(memory && memory->isDeclaration() && memory->getAddressSpace() == thread_space);
}

}  // namespace

const Need inlined = {"all calls inlined",
                      [](const Compilation& c) { return find_in_entry(c, calls_a_body); }};

const Need own_parameters = {
    "an entry for one thread, with a pointer for each of the kernel's parameters", [](const Compilation& c) {
      const auto is_plain = [](const llvm::Argument& argument) {
        return argument.getType()->isPointerTy() && !argument.hasPointeeInMemoryValueAttr();
      };
      return entry_unless(c, c.entry().getReturnType()->isVoidTy() &&
                                 c.entry().arg_size() == c.kernel.signature.parameters.size() &&
                                 llvm::all_of(c.entry().args(), is_plain));
    }};

const Need settled_anchors = {"settled anchors",
                              [](const Compilation& c) { return find_in_entry(c, is_unsettled_anchor); }};

const Need canonical_control_flow = {"canonical control flow", find_uncanonical_control_flow};

const Need no_block_moves = {"copies and fills expanded", [](const Compilation& c) {
                               return find_in_entry(c, llvm::IsaPred<llvm::MemIntrinsic>);
                             }};

const Need scalar_accesses = {"loads and stores of scalars only",
                              [](const Compilation& c) { return find_in_entry(c, moves_several_values); }};

const Need split_addresses = {"split addresses",
                              [](const Compilation& c) { return find_in_entry(c, has_unsplit_address); }};

const Need tile_facts = {"the launch's facts for tiling",
                         [](const Compilation& c) { return entry_unless(c, c.facts.tiling.has_value()); }};

const Need target_machine = {"a target that LLVM compiles for",
                             [](const Compilation& c) { return entry_unless(c, c.machine != nullptr); }};

const Need retargeted = {"the target's data layout, from retarget",
                         [](const Compilation& c) { return entry_unless(c, c.is_retargeted()); }};

}  // namespace galvan::ir::need
