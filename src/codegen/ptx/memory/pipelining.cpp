#include "codegen/ptx/memory/pipelining.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <cstddef>

#include "codegen/gpu/launch_values.h"
#include "codegen/ptx/memory/thread_strides.h"
#include "codegen/ptx/special_registers.h"
#include "codegen/ptx/warp.h"
#include "ir/analysis/address_analysis.h"
#include "ir/kernel.h"
#include "ir/pass_runner.h"
#include "ir/transforms/software_pipelining.h"

namespace galvan::ptx {
namespace {

using llvm::Instruction;
using llvm::LoadInst;
using llvm::Value;

constexpr std::size_t most_streaming_blocks = 16;
constexpr std::int64_t sector_bytes = 32;
/// What a thread is best ahead by. On an H100, twice this costs an eighth of the bandwidth.
constexpr std::uint64_t bytes_ahead = 16;
/// A wrong guess at a distance costs only time, so indices are taken not to wrap.
constexpr unsigned index_bits = 32;

constexpr std::uint64_t most_registers = 32;
constexpr std::uint64_t most_registers_for_large_tiles = 80;
constexpr std::size_t most_float_operations = 256;

std::size_t count_in(const llvm::Loop& loop, llvm::function_ref<bool(const Instruction&)> counts) {
  std::size_t count = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) count += llvm::count_if(*block, counts);
  return count;
}

bool reads_device_memory(const LoadInst& load) {
  return load.isSimple() && load.getPointerAddressSpace() == ir::device_space;
}

class CachePolicy : public ir::PipelinePolicy {
 public:
  explicit CachePolicy(llvm::Function& function)
      : forms_(function.getDataLayout()), depends_on_group_(values_of_each_group(function)) {}

  Role role_of(Instruction& instruction) const override {
    if (gpu::parameter_offset(instruction)) return Role::launch_value;
    if (axis_of(instruction, thread_registers)) return Role::thread_position;
    if (axis_of(instruction, block_registers)) return Role::group_position;
    const bool is_cheap =
        (instruction.isBinaryOp() && !instruction.isIntDivRem()) ||
        llvm::isa<llvm::CastInst, llvm::GetElementPtrInst, llvm::FreezeInst, llvm::MinMaxIntrinsic>(
            instruction);
    return is_cheap ? Role::arithmetic : Role::unknown;
  }

  bool takes(LoadInst& load) const override {
    return reads_device_memory(load) && depends_on_group_.contains(load.getPointerOperand());
  }

  bool looks_across_groups() const override { return true; }

  // One for each buffer in a block. Its other loads are mostly neighbours, or what neighbouring threads load.
  Schedule schedule_groups(Loads loads, ir::AddressAnalysis& addresses) override {
    Schedule schedule;
    llvm::SmallPtrSet<const Value*, 4> asked;
    llvm::SmallMapVector<const Value*, std::uint64_t, 4> strides;
    for (LoadInst* load : loads) {
      if (starts_block(schedule, *load)) {
        if (schedule.size() == most_streaming_blocks) break;
        asked.clear();
      }
      const ir::LinearForm address = addresses.form(*load->getPointerOperand(), index_bits);
      // Lanes that lie far apart would each make a request.
      const auto stride = ThreadStride::of(*load->getPointerOperand(), 0, forms_);
      if ((stride && (stride->launch_value || stride->bytes > sector_bytes)) ||
          !asked.insert(address.root).second)
        continue;
      strides[address.root] =
          std::max(strides[address.root], std::min(stride ? stride->bytes : bytes_ahead, bytes_ahead));
      append(schedule, *load);
    }
    // Threads that load little end sooner than memory answers, so they look two waves of groups ahead.
    waves_ = 2 * llvm::sum_of(strides.values()) <= bytes_ahead ? 2 : 1;
    return schedule;
  }

  LaterGroup later_group(llvm::IRBuilder<>& builder, Instruction& position) const override {
    const unsigned axis = *axis_of(position, block_registers);
    const auto read = [&](std::size_t extent) { return gpu::read_header(builder, extent, axis); };
    Value* later = builder.CreateAdd(
        &position, builder.CreateMul(read(offsetof(LaunchHeader, look_ahead)), builder.getInt32(waves_)));
    Value* group = builder.CreateAdd(later, read(offsetof(LaunchHeader, first_group)));
    return {later, builder.CreateICmpULT(group, read(offsetof(LaunchHeader, geometry.groups)))};
  }

  void prefetch(llvm::IRBuilder<>& builder, Value* address, Value* is_wanted) const override {
    auto* type =
        llvm::FunctionType::get(builder.getVoidTy(), {is_wanted->getType(), address->getType()}, false);
    llvm::CallInst* call = builder.CreateCall(
        llvm::InlineAsm::get(type, "@$0 prefetch.global.L2 [$1];", "b,l", true), {is_wanted, address});
    call->setOnlyAccessesInaccessibleMemory();
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
  }

 private:
  static bool starts_block(const Schedule& schedule, const LoadInst& load) {
    return schedule.empty() || schedule.back().place->getParent() != load.getParent();
  }

  /// A block's prefetches follow the last of their loads, so that they hold none of them up.
  static void append(Schedule& schedule, LoadInst& load) {
    if (starts_block(schedule, load)) schedule.emplace_back();
    schedule.back().place = load.getNextNode();
    schedule.back().loads.push_back(&load);
  }

  ir::LinearForms forms_;
  Values depends_on_group_;
  unsigned waves_ = 1;
};

class RegisterPolicy : public ir::PipelinePolicy {
 public:
  RegisterPolicy(std::uint64_t spare_registers, const LoopFacts& facts)
      : spare_registers_(spare_registers), facts_(facts) {}

  Destination destination() const override { return Destination::registers; }
  bool meets_at_barriers() const override { return facts_.meets_at_barriers; }

  Role role_of(Instruction& instruction) const override {
    return gpu::parameter_offset(instruction) ? Role::launch_value : PipelinePolicy::role_of(instruction);
  }

  // In a busy loop other groups' arithmetic hides the wait, and registers are better spent on more groups.
  bool takes(const llvm::Loop& loop) const override {
    const auto is_float_operation = [](const Instruction& instruction) {
      return instruction.getType()->isFloatingPointTy() &&
             llvm::isa<llvm::BinaryOperator, llvm::IntrinsicInst>(instruction);
    };
    return count_in(loop, is_threadgroup_barrier) > 0 &&
           (facts_.has_large_tiles || count_in(loop, is_float_operation) <= most_float_operations);
  }
  bool takes(LoadInst& load) const override { return reads_device_memory(load); }

  // Each starts in front of the first barrier that follows it.
  Schedule schedule_iterations(const llvm::Loop& loop, Loads loads, ir::AddressAnalysis& addresses) override {
    Schedule schedule;
    llvm::SmallVector<LoadInst*> waiting;
    for (llvm::BasicBlock* block : ir::blocks_of_every_iteration(loop, addresses)) {
      for (Instruction& instruction : *block) {
        if (!loads.empty() && &instruction == loads.front()) waiting.push_back(loads.consume_front());
        if (!waiting.empty() && is_threadgroup_barrier(instruction))
          schedule.push_back({&instruction, std::exchange(waiting, {})});
      }
    }
    return registers_for(schedule) <= spare_registers_ ? schedule : Schedule();
  }

 private:
  static std::uint64_t registers_for(const Schedule& schedule) {
    std::uint64_t registers = 0;
    for (const Batch& batch : schedule) {
      for (const LoadInst* load : batch.loads)
        registers +=
            llvm::divideCeil(load->getDataLayout().getTypeStoreSize(load->getType()).getFixedValue(), 4);
    }
    return registers;
  }

  std::uint64_t spare_registers_;
  LoopFacts facts_;
};

// But not those of parameters, since a buffer's address is known by its load.
void merge_neighbouring_accesses(llvm::Function& function, ir::PassRunner& passes) {
  llvm::SmallVector<LoadInst*> kept;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (gpu::parameter_offset(instruction)) kept.push_back(llvm::cast<LoadInst>(&instruction));
  }
  for (LoadInst* load : kept) load->setVolatile(true);
  passes.run(function, "load-store-vectorizer");
  for (LoadInst* load : kept) load->setVolatile(false);
}

}  // namespace

void pipeline_into_cache(llvm::Function& function) {
  CachePolicy policy(function);
  ir::pipeline_loads(function, policy);
}

void pipeline_into_registers(llvm::Function& function, ir::PassRunner& passes, const LoopFacts& facts) {
  // Narrow loads take fewer registers once they have merged.
  RegisterPolicy unlimited(UINT64_MAX, facts);
  if (llvm::none_of(llvm::instructions(function), is_threadgroup_barrier) ||
      !ir::has_loads_to_pipeline(function, unlimited)) {
    return;
  }
  merge_neighbouring_accesses(function, passes);
  passes.run(function, "loop-simplify");
  RegisterPolicy policy(facts.has_large_tiles ? most_registers_for_large_tiles : most_registers, facts);
  ir::pipeline_loads(function, policy);
}

}  // namespace galvan::ptx
