#include "codegen/ptx/memory/stray_writes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstddef>

#include "codegen/gpu/launch_values.h"
#include "codegen/gpu/memory_accesses.h"
#include "codegen/ptx/memory/regions.h"
#include "codegen/ptx/warp.h"
#include "ir/analysis/loop_analyses.h"
#include "ir/pass_runner.h"

namespace galvan::ptx {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

// A check works out its addresses early, and they take registers until they are used.
constexpr std::size_t most_spans = 8;
constexpr unsigned farthest_lead = 64;
constexpr std::size_t longest_slice = 40;
/// A look at the report crosses the bus.
constexpr std::uint32_t rounds_between_looks = 4096;

/// The writes of one line at fixed distances from one pointer.
struct Span {
  Value* base;
  std::int64_t begin;
  std::int64_t end;
  /// In place of `end - begin`, for a block move whose length is not constant.
  Value* length;
  Reach reach;
  WriteSite site;

  bool absorb(const Span& other) {
    if (base != other.base || length || other.length || site.location.line != other.site.location.line)
      return false;
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
    return true;
  }
};

/// A way out in front of `place`.
struct Check {
  Instruction* place;
  std::vector<Span> spans;
};

class Planner {
 public:
  Planner(const Regions& regions, llvm::ScalarEvolution& evolution)
      : regions_(regions), evolution_(evolution) {}

  std::vector<Check> checks;

  /// A check at the start of a block is the cheapest, since the assembler moves no load across it. It
  /// also stops a surplus thread before that reads anything.
  void plan(BasicBlock& block) {
    positions_.clear();
    llvm::SmallVector<Instruction*> instructions;
    for (Instruction& instruction : llvm::make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end())) {
      positions_[&instruction] = instructions.size();
      instructions.push_back(&instruction);
    }
    const std::size_t first_check = checks.size();
    for (Instruction* write : instructions) {
      auto span = span_of(*write);
      if (!span) continue;
      if (checks.size() == first_check) {
        const bool leads = positions_[write] <= farthest_lead && is_known_at(*span, *instructions.front());
        checks.push_back({leads ? instructions.front() : write, {}});
      }
      if (llvm::any_of(checks.back().spans, [&](Span& other) { return other.absorb(*span); })) continue;
      if (checks.back().spans.size() == most_spans || !is_known_at(*span, *checks.back().place))
        checks.push_back({write, {}});
      checks.back().spans.push_back(std::move(*span));
    }
    for (Check& check : llvm::drop_begin(checks, first_check)) hoist_addresses(check);
  }

 private:
  using Slice = llvm::SmallSetVector<Instruction*, 16>;

  std::optional<Span> span_of(Instruction& write) const {
    auto* pointer = const_cast<Value*>(gpu::accessed_pointer(write));
    if (!pointer || llvm::isa<llvm::LoadInst>(write)) return std::nullopt;
    auto reach = regions_.reach_of(*pointer);
    if (!reach) return std::nullopt;
    const llvm::DataLayout& layout = write.getDataLayout();
    Value* length = nullptr;
    std::int64_t size = 0;
    if (const auto* move = llvm::dyn_cast<llvm::MemIntrinsic>(&write)) {
      const auto known = move->getLengthInBytes();
      if (known && known->isIntN(32)) {
        size = static_cast<std::int64_t>(known->getZExtValue());
      } else {
        length = move->getLength();
      }
    } else {
      size = static_cast<std::int64_t>(
          layout.getTypeStoreSize(write.getOperand(llvm::isa<llvm::StoreInst>(write) ? 0 : 1)->getType()));
    }
    if (!length && Regions::is_surely_inside(*pointer, size, *reach, evolution_)) return std::nullopt;
    std::int64_t offset = 0;
    Value* base = llvm::GetPointerBaseWithConstantOffset(pointer, offset, layout);
    if (!llvm::isInt<30>(offset) || base->getType() != pointer->getType())
      std::tie(base, offset) = std::pair(pointer, 0);
    WriteSite site = regions_.site_of(write, *reach);
    return Span{base, offset, offset + size, length, std::move(*reach), std::move(site)};
  }

  /// Collects what must move for `value` to be known in front of `place`, operands first.
  bool collect(Value* value, const Instruction& place, Slice& slice, std::size_t depth = 0) const {
    auto* instruction = llvm::dyn_cast_or_null<Instruction>(value);
    const auto found = positions_.find(instruction);
    if (found == positions_.end() || found->second < positions_.lookup(&place) || slice.contains(instruction))
      return true;
    const bool is_pure = !instruction->mayReadOrWriteMemory() &&
                         llvm::isSafeToSpeculativelyExecute(instruction) && !is_convergent(*instruction);
    if (depth + slice.size() > longest_slice || !(is_pure || gpu::parameter_offset(*instruction)))
      return false;
    return llvm::all_of(instruction->operand_values(),
                        [&](Value* part) { return collect(part, place, slice, depth + 1); }) &&
           slice.insert(instruction);
  }

  bool is_known_at(const Span& span, const Instruction& place) const {
    Slice slice;
    return collect(span.base, place, slice) && collect(span.length, place, slice);
  }

  void hoist_addresses(Check& check) {
    Slice all;
    for (const Span& span : check.spans) {
      Slice slice;
      collect(span.base, *check.place, slice);
      collect(span.length, *check.place, slice);
      all.insert_range(slice);
    }
    all.remove_if([&](const Instruction* instruction) { return hoisted_.contains(instruction); });
    while (all.contains(check.place)) check.place = check.place->getNextNode();
    for (Instruction* instruction : all) {
      instruction->moveBefore(check.place->getIterator());
      hoisted_.insert(instruction);
    }
  }

  const Regions& regions_;
  llvm::ScalarEvolution& evolution_;
  llvm::DenseMap<const Instruction*, unsigned> positions_;
  llvm::DenseSet<const Instruction*> hoisted_;
};

/// Whether what other threads do decides a branch in the loop. One that was stopped will never do it.
bool may_wait(const llvm::Loop& loop) {
  const auto instructions = [&](auto visit) {
    for (const BasicBlock* block : loop.blocks()) llvm::for_each(*block, visit);
  };
  bool meets_others = false;
  llvm::SetVector<const Instruction*> heard;
  instructions([&](const Instruction& instruction) {
    if (!instruction.isAtomic() && !instruction.isVolatile() && !is_convergent(instruction)) return;
    meets_others = true;
    heard.insert(&instruction);
  });
  if (!meets_others) return false;
  instructions([&](const Instruction& instruction) {
    if (llvm::isa<llvm::LoadInst>(instruction) &&
        !instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load) && !gpu::parameter_offset(instruction))
      heard.insert(&instruction);
  });
  for (std::size_t next = 0; next < heard.size(); ++next) {
    if (heard[next]->isTerminator()) return true;
    for (const llvm::User* user : heard[next]->users()) {
      if (loop.contains(llvm::cast<Instruction>(user))) heard.insert(llvm::cast<Instruction>(user));
    }
  }
  return false;
}

/// Stops threads with predicated instructions. After a branch, even one that only leads to an exit, the
/// assembler would no longer count on a warp's lanes being together.
class Stopper {
 public:
  Stopper(llvm::LLVMContext& context, const Regions& regions) : regions_(regions), builder_(context) {}

  std::vector<WriteSite> sites;

  void add(const Check& check) {
    builder_.SetInsertPoint(check.place);
    Value* is_stray = nullptr;
    Value* number = nullptr;
    for (const Span& span : llvm::reverse(check.spans)) {
      Value* length = span.length ? builder_.CreateZExt(span.length, builder_.getInt64Ty())
                                  : builder_.getInt64(span.end - span.begin);
      Value* outside = regions_.is_outside(builder_, *span.base, span.begin, length, span.reach);
      Value* own = number_for(span.site);
      is_stray = is_stray ? builder_.CreateOr(is_stray, outside) : outside;
      number = number && number != own ? builder_.CreateSelect(outside, own, number) : own;
    }
    assemble("@$0 st.volatile.global.b32 [$1], $2;\n\t@$0 exit;", "b,l,r", {is_stray, report(), number});
  }

  void end_once_others_stop(const llvm::Loop& loop) {
    BasicBlock& header = *loop.getHeader();
    builder_.SetInsertPoint(header.begin());
    llvm::PHINode* rounds = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    builder_.SetInsertPoint(header.getFirstNonPHIIt());
    Value* counted = builder_.CreateAdd(rounds, builder_.getInt32(1));
    for (BasicBlock* from : llvm::predecessors(&header))
      rounds->addIncoming(loop.contains(from) ? counted : builder_.getInt32(0), from);
    Value* is_due = builder_.CreateIsNull(builder_.CreateAnd(counted, rounds_between_looks - 1));
    assemble(
        "{ .reg .b32 site; .reg .pred ends;\n\t@$0 ld.volatile.global.b32 site, [$1];\n\t"
        "setp.ne.and.b32 ends, site, 0, $0;\n\t@ends exit; }",
        "b,l", {is_due, report()});
  }

 private:
  Value* number_for(const WriteSite& site) {
    const auto key = [](const WriteSite& each) {
      return std::tie(each.location.file, each.location.line, each.parameters, each.variables);
    };
    if (sites.empty() || key(sites.back()) != key(site)) sites.push_back(site);
    return builder_.getInt32(sites.size());
  }

  Value* report() {
    return gpu::read_parameter(builder_, builder_.getInt64Ty(),
                               *regions_.layout().fault_record + offsetof(FaultRecord, report));
  }

  // Loads may still be merged across it. No pass that is left moves a store to an earlier place.
  void assemble(const char* text, const char* constraints, llvm::ArrayRef<Value*> operands) {
    const auto types = llvm::map_to_vector(operands, [](const Value* operand) { return operand->getType(); });
    llvm::CallInst* call =
        builder_.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(builder_.getVoidTy(), types, false),
                                                 text, constraints, true),
                            operands);
    call->setOnlyAccessesInaccessibleMemory();
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
  }

  const Regions& regions_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

std::vector<WriteSite> stop_stray_writes(const ir::Kernel& kernel, const gpu::BoundArguments& bound,
                                         ir::PassRunner& passes) {
  llvm::Function& function = *kernel.entry;
  const Regions regions(kernel, bound);
  ir::LoopAnalyses analyses(function);
  Planner planner(regions, analyses.evolution);
  for (BasicBlock& block : function) {
    if (analyses.dominators.isReachableFromEntry(&block)) planner.plan(block);
  }
  if (planner.checks.empty()) return {};

  Stopper stopper(function.getContext(), regions);
  for (const llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (may_wait(*loop)) stopper.end_once_others_stop(*loop);
  }
  for (const Check& check : planner.checks) stopper.add(check);
  passes.run(function, "early-cse");
  return std::move(stopper.sites);
}

}  // namespace galvan::ptx
