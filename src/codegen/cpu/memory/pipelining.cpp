#include "codegen/cpu/memory/pipelining.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

#include "codegen/cpu/vectorize/lane_builder.h"
#include "ir/analysis/address_analysis.h"
#include "ir/analysis/loop_analyses.h"
#include "ir/analysis/used_primitives.h"
#include "ir/kernel.h"
#include "ir/primitives.h"
#include "ir/transforms/software_pipelining.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned line_bits = 6;

bool is_product(const Instruction& instruction) {
  return ir::primitive_of(instruction) == ir::Primitive::matrix_product;
}

class Policy : public ir::PipelinePolicy {
 public:
  bool takes(const llvm::Loop& loop) const override { return ir::has_product(loop); }

  bool takes(llvm::LoadInst& load) const override {
    const Value* root = ir::address_of(load).root;
    return llvm::isa<llvm::Argument>(root) &&
           root->getType()->getPointerAddressSpace() != ir::threadgroup_space;
  }

  Schedule schedule_iterations(const llvm::Loop& loop, Loads loads, ir::AddressAnalysis& addresses) override {
    const ir::LoopAnalyses& analyses = addresses.loops();
    Schedule schedule;
    for (llvm::BasicBlock* block : loop.blocks()) {
      if (analyses.loops.getLoopFor(block) != &loop) continue;
      const auto products =
          llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(*block, is_product)));
      if (products.empty()) continue;
      const auto before = llvm::filter_to_vector(
          loads, [&](llvm::LoadInst* load) { return analyses.dominators.dominates(load, products.front()); });
      for (const auto& [index, load] : llvm::enumerate(before))
        schedule.push_back({products[index * products.size() / before.size()], {load}});
    }
    return schedule;
  }

  void prefetch(llvm::IRBuilder<>& builder, Value* address, Value* /*is_wanted*/) const override {
    create_prefetch(builder, address);
  }
};

void prefetch_lanes(LaneBuilder& builder, Value& pointer, Value* is_wanted = nullptr) {
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&pointer);
  if (!step || !step->getSourceElementType()->isIntegerTy(8) || !builder.is_uniform(step->getOperand(0)))
    return;
  Value* root = builder.CreateAddrSpaceCast(builder.base(step->getOperand(0)), builder.getPtrTy());
  const ir::LanePattern pattern = builder.addresses().pattern(*step->getOperand(1));
  for (unsigned first = 0; pattern.run > 1 && first < simdgroup_width; first += pattern.run) {
    Value* start =
        builder.CreatePtrAdd(root, builder.CreateFreeze(builder.in_lane(step->getOperand(1), first)));
    if (is_wanted) start = builder.CreateSelect(is_wanted, start, root);
    std::set<std::int64_t> lines;
    for (unsigned lane = first; lane < first + pattern.run; ++lane)
      lines.insert(pattern.offsets[lane] >> line_bits);
    for (const std::int64_t line : lines)
      create_prefetch(builder, builder.CreatePtrAdd(start, builder.getInt64(line << line_bits)));
  }
}

}  // namespace

void pipeline_into_cache(llvm::Function& thread) {
  Policy policy;
  if (ir::uses(thread, ir::Primitive::matrix_product)) ir::pipeline_loads(thread, policy);
}

void create_prefetch(llvm::IRBuilder<>& builder, Value* pointer, Value* is_wanted) {
  if (is_wanted)
    pointer = builder.CreateSelect(is_wanted, pointer, llvm::Constant::getNullValue(pointer->getType()));
  Value* reads = builder.getInt32(0);
  Value* second_level = builder.getInt32(2);
  Value* data = builder.getInt32(1);
  builder.CreateIntrinsic(builder.getVoidTy(), llvm::Intrinsic::prefetch,
                          {pointer, reads, second_level, data});
}

bool is_prefetch(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == llvm::Intrinsic::prefetch;
}

void widen_prefetch(LaneBuilder& builder, Instruction& prefetch) {
  auto* choice = llvm::dyn_cast<llvm::SelectInst>(prefetch.getOperand(0));
  if (!choice) return prefetch_lanes(builder, *prefetch.getOperand(0));
  Value* is_wanted = builder.base(choice->getCondition());
  // A loop has work for `order_slices` to spread them over, and it cannot if they stand behind a branch.
  if (builder.addresses().loops().loops.getLoopFor(prefetch.getParent()))
    return prefetch_lanes(builder, *choice->getTrueValue(), is_wanted);
  builder.when(is_wanted, [&] { prefetch_lanes(builder, *choice->getTrueValue()); });
}

}  // namespace galvan::cpu
