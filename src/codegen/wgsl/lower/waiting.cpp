#include "codegen/wgsl/lower/waiting.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstddef>

#include "abi/wgsl.h"
#include "codegen/wgsl/operations.h"
#include "ir/analysis/control_tree.h"
#include "ir/analysis/objects_behind.h"
#include "ir/prepare.h"
#include "ir/primitives.h"
#include "ir/transforms/resumption.h"
#include "ir/transforms/spin_loops.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::wgsl {
namespace {

using ir::Primitive;
using llvm::Instruction;

bool is_threadgroup_barrier(const Instruction& instruction) {
  return ir::primitive_of(instruction) == Primitive::threadgroup_barrier;
}

/// Threads that yield fall behind their simdgroup, until the next threadgroup barrier.
bool leads_to_simd_function(llvm::ArrayRef<Instruction*> yields) {
  llvm::SetVector<const llvm::BasicBlock*> reached;
  for (const Instruction* yield : yields) reached.insert_range(llvm::successors(yield->getParent()));
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const llvm::BasicBlock& block = *reached[next];
    const auto meeting = llvm::find_if(block, [&](const Instruction& instruction) {
      return ir::is_convergent_call(instruction) && !llvm::is_contained(yields, &instruction);
    });
    if (meeting == block.end()) {
      reached.insert_range(llvm::successors(&block));
    } else if (!is_threadgroup_barrier(*meeting)) {
      return true;
    }
  }
  return false;
}

/// The threadgroup memory that an atomic or volatile access may reach.
llvm::SmallVector<const llvm::Value*> signals_of(const Instruction& access) {
  const int index = ir::pointer_operand_index(access);
  if (index < 0 || !(access.isAtomic() || access.isVolatile())) return {};
  auto objects = ir::objects_behind(access.getOperand(index));
  llvm::erase_if(objects, [](const llvm::Value* object) {
    return object->getType()->getPointerAddressSpace() != ir::threadgroup_space;
  });
  return objects;
}

/// The whole workgroup stays with a loop that has a barrier, so it gets to no write that comes later.
void refuse_waits_for_later_code(const ir::Kernel& kernel, llvm::ArrayRef<Instruction*> yields) {
  const ir::ControlTree tree(*kernel.entry);
  for (const Instruction* yield : yields) {
    const llvm::Loop* loop = tree.loops().getLoopFor(yield->getParent());
    if (!loop) continue;
    llvm::SmallDenseMap<const llvm::Value*, const Instruction*> polls;
    llvm::SmallVector<const llvm::Value*> written;
    for (const llvm::BasicBlock* block : loop->blocks()) {
      for (const Instruction& access : *block) {
        for (const llvm::Value* signal : signals_of(access)) {
          if (llvm::isa<llvm::LoadInst>(access)) {
            polls.try_emplace(signal, &access);
          } else {
            written.push_back(signal);
          }
        }
      }
    }
    for (const llvm::Value* signal : written) polls.erase(signal);
    for (const llvm::BasicBlock* block : tree.blocks()) {
      if (tree.node_of(*block).begin < tree.node_of(*loop->getHeader()).end) continue;
      for (const Instruction& later : *block) {
        if (is_threadgroup_barrier(later)) polls.clear();
        for (const llvm::Value* signal : signals_of(later)) {
          if (const Instruction* poll = polls.lookup(signal); poll && !llvm::isa<llvm::LoadInst>(later))
            refuse_on_webgpu(kernel, *poll,
                             "waiting for a later write of the group, ahead of a SIMD function,");
        }
      }
    }
  }
}

}  // namespace

void let_spin_loops_end(ir::Kernel& kernel, bool has_subgroups, ir::PassRunner& passes) {
  llvm::Function& function = *kernel.entry;
  ir::hide_release_anchors(function, [](llvm::IRBuilder<>& builder) {
    return builder.CreateIsNull(read_block(builder, offsetof(LaunchHeader, control)));
  });
  // On NVIDIA's GPUs, a loop with no barrier that polls workgroup memory may never end.
  const auto signals = [](const Instruction* instruction) { return !signals_of(*instruction).empty(); };
  if (has_subgroups && llvm::none_of(instructions_of(function), signals)) return;
  // Since it names memory, this barrier becomes the workgroup's, and all threads come along to it.
  ir::Stops stops{.yields = ir::call_between_spins(function, Primitive::simdgroup_barrier)};
  if (stops.yields.empty()) return;
  if (leads_to_simd_function(stops.yields)) {
    ir::canonicalize_control_flow(function, passes);
    return refuse_waits_for_later_code(kernel, stops.yields);
  }

  llvm::EliminateUnreachableBlocks(function);
  for (Instruction* instruction : instructions_of(function)) {
    if (is_threadgroup_barrier(*instruction)) stops.barriers.push_back(instruction);
  }
  const auto call = [&](Primitive barrier) {
    return [=, &kernel](llvm::IRBuilder<>& builder) {
      builder.CreateCall(ir::declare(*kernel.module, barrier), builder.getInt32(ir::all_memory));
    };
  };
  ir::run_in_rounds(
      function, stops,
      {.barrier = call(Primitive::threadgroup_barrier), .pause = call(Primitive::simdgroup_barrier)}, passes);
  passes.run(function, "mem2reg");
}

}  // namespace galvan::wgsl
