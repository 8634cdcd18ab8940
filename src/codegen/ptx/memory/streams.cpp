#include "codegen/ptx/memory/streams.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "codegen/gpu/launch_values.h"
#include "codegen/ptx/special_registers.h"
#include "codegen/ptx/warp.h"
#include "codegen/ptx/warp_barriers.h"
#include "ir/analysis/loop_analyses.h"
#include "ir/kernel.h"
#include "ir/transforms/simple_accesses.h"

namespace galvan::ptx {
namespace {

using llvm::Instruction;

/// That many from each thread keep memory busy, and a thread has registers for `most_bytes`.
constexpr std::uint64_t bytes_on_their_way = 64;
constexpr std::uint64_t most_bytes = 256;
constexpr std::uint64_t bytes_in_batch = 128;
constexpr unsigned most_copies = 8;
/// Of all the unrolled loops.
constexpr std::size_t most_instructions = 4000;

bool reads_buffer(const Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return load && load->isSimple() && load->getPointerAddressSpace() == ir::device_space;
}

bool only_reads(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (!call || !call->isConvergent()) return !instruction.mayWriteToMemory();
  const unsigned members = call->getCalledOperand()->getName().starts_with("llvm.nvvm.redux") ? 1 : 0;
  return call->onlyAccessesInaccessibleMemory() && members < call->arg_size() &&
         llvm::PatternMatch::match(call->getArgOperand(members), llvm::PatternMatch::m_AllOnes());
}

/// How many copies to make; 1 for none.
unsigned count_for(const llvm::Loop& loop, const Values& of_each_group, std::size_t room) {
  const llvm::BasicBlock& body = *loop.getHeader();
  if (loop.getNumBlocks() > 1 || !llvm::all_of(body, only_reads) ||
      llvm::hasUnrollTransformation(&loop) == llvm::TM_SuppressedByUser)
    return 1;
  std::uint64_t bytes = 0;
  std::uint64_t own_bytes = 0;
  for (const Instruction& load : llvm::make_filter_range(body, reads_buffer)) {
    bytes += ir::access_size(load);
    // What all groups read is in the cache.
    if (of_each_group.contains(&load)) own_bytes += ir::access_size(load);
  }
  unsigned count = 1;
  while (own_bytes != 0 && count < most_copies && (count == 1 || count * own_bytes < bytes_on_their_way) &&
         2 * count * bytes <= most_bytes)
    count *= 2;
  while (count > 1 && count * body.size() > room) count /= 2;
  return count;
}

/// Moves the loads from `first` to `last` in front of the rest, with the arithmetic that they need. Those
/// that wait for a SIMD function stay.
void hoist_loads(Instruction& first, Instruction& last) {
  const auto instructions = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_range(first.getIterator(), std::next(last.getIterator()))));
  llvm::SmallPtrSet<const llvm::Value*, 32> late;
  for (const Instruction* instruction : instructions) {
    const bool is_pure = !instruction->mayReadFromMemory() && llvm::isSafeToSpeculativelyExecute(instruction);
    if (!(reads_buffer(*instruction) || is_pure || gpu::parameter_offset(*instruction)) ||
        llvm::any_of(instruction->operand_values(),
                     [&](const llvm::Value* operand) { return late.contains(operand); })) {
      late.insert(instruction);
    }
  }
  llvm::SmallPtrSet<const llvm::Value*, 32> needed;
  Instruction* top = &first;
  for (Instruction* instruction : llvm::reverse(instructions)) {
    if (!needed.contains(instruction) && (!reads_buffer(*instruction) || late.contains(instruction)))
      continue;
    needed.insert_range(instruction->operand_values());
    if (instruction != top) instruction->moveBefore(top->getIterator());
    top = instruction;
  }
}

bool lets_loads_pass(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (!store || !store->isSimple()) return only_reads(instruction);
  return store->getPointerAddressSpace() == ir::threadgroup_space ||
         llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
}

struct Batch {
  Instruction* first = nullptr;
  Instruction* last = nullptr;
  std::uint64_t bytes = 0;
  bool spans_simd_function = false;
};

std::vector<Batch> batches_in(llvm::BasicBlock& block,
                              const llvm::DenseSet<const Instruction*>& open_barriers) {
  std::vector<Batch> batches(1);
  bool follows_simd_function = false;
  for (Instruction& instruction : block) {
    const bool is_simd_function = is_convergent(instruction);
    // Neighbours that may merge stay together.
    if (!(lets_loads_pass(instruction) || open_barriers.contains(&instruction)) ||
        (is_simd_function && batches.back().bytes >= bytes_in_batch)) {
      if (batches.back().first) batches.emplace_back();
    } else if (is_simd_function) {
      follows_simd_function = true;
    } else if (reads_buffer(instruction)) {
      Batch& batch = batches.back();
      batch.spans_simd_function |= std::exchange(follows_simd_function, false) && batch.first;
      if (!batch.first) batch.first = &instruction;
      batch.last = &instruction;
      batch.bytes += ir::access_size(instruction);
    }
  }
  return batches;
}

}  // namespace

void unroll_streams(llvm::Function& function) {
  ir::LoopAnalyses analyses(function);
  const llvm::TargetTransformInfo costs(function.getDataLayout());
  llvm::OptimizationRemarkEmitter remarks(&function);
  const Values of_each_group = values_of_each_group(function);
  std::size_t room = most_instructions;
  for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    llvm::BasicBlock& body = *loop->getHeader();
    llvm::UnrollLoopOptions options{};
    options.Count = count_for(*loop, of_each_group, room);
    options.Runtime = options.AllowExpensiveTripCount = true;
    if (options.Count == 1 || !loop->isLoopSimplifyForm()) continue;
    room -= options.Count * body.size();
    // Otherwise LLVM cannot count the iterations.
    for (Instruction& instruction : body) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
        call->addFnAttr(llvm::Attribute::WillReturn);
    }
    llvm::addStringMetadataToLoop(loop, "llvm.loop.mustprogress", 1);
    analyses.evolution.forgetLoop(loop);
    const auto result = llvm::UnrollLoop(loop, options, &analyses.loops, &analyses.evolution,
                                         &analyses.dominators, &analyses.assumptions, &costs, &remarks, true);
    if (result != llvm::LoopUnrollResult::PartiallyUnrolled) continue;
    hoist_loads(*body.getFirstNonPHIIt(), body.back());
    loop->setLoopAlreadyUnrolled();
  }
}

void batch_loads(llvm::Function& function) {
  const auto open_barriers = warp_barriers_open_to_loads(function);
  for (llvm::BasicBlock& block : function) {
    for (const Batch& batch : batches_in(block, open_barriers)) {
      if (batch.spans_simd_function && batch.bytes <= most_bytes) hoist_loads(*batch.first, *batch.last);
    }
  }
}

}  // namespace galvan::ptx
