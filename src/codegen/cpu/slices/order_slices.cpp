#include "codegen/cpu/slices/order_slices.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <deque>
#include <optional>
#include <tuple>
#include <utility>

#include "abi/cpu.h"
#include "codegen/cpu/memory/pipelining.h"
#include "ir/transforms/long_blocks.h"

namespace galvan::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// A branch whose sides are at most a block each, and meet again or never return.
struct Detour {
  llvm::SmallVector<BasicBlock*, 2> sides;
  BasicBlock* join = nullptr;
};

std::optional<Detour> detour_from(BasicBlock& block) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (!branch || !branch->isConditional()) return std::nullopt;
  Detour detour;
  unsigned ways = 0;
  for (BasicBlock* next : llvm::successors(&block)) {
    if (llvm::isa<llvm::UnreachableInst>(next->getTerminator())) {
      detour.sides.push_back(next);
      continue;
    }
    if (next->getSinglePredecessor() && next->getSingleSuccessor()) {
      detour.sides.push_back(next);
      next = next->getSingleSuccessor();
    }
    if (detour.join && detour.join != next) return std::nullopt;
    detour.join = next;
    ++ways;
  }
  return detour.join && detour.join->hasNPredecessors(ways) ? std::optional(detour) : std::nullopt;
}

/// The code generator folds it into its access only if the two share a block.
bool is_offset(const Instruction* instruction) {
  const auto* step = llvm::dyn_cast_if_present<llvm::GetElementPtrInst>(instruction);
  return step && step->hasAllConstantIndices();
}

bool calls_read_block(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->getCalledOperand()->getName() == cpu_service::read_block;
}

/// Walks blocks that always run together. What waits stays in its old place until it is moved to `point_`.
class Trace {
 public:
  explicit Trace(const SliceStarts& starts) : starts_(starts) {}

  void walk(BasicBlock& block) {
    const llvm::SmallVector<Instruction*> all(llvm::make_pointer_range(block));
    for (Instruction* instruction : all) {
      point_ = instruction;
      if (llvm::isa<llvm::PHINode>(instruction)) {
        placed_.insert(instruction);
      } else if (is_prefetch(*instruction)) {
        place_operands(*instruction);
        prefetches_.push_back(instruction);
      } else if (can_wait(*instruction)) {
        waiting_[instruction] = walked_.size();
        walked_.push_back(instruction);
        if (llvm::isa<llvm::LoadInst>(instruction)) loads_.push_back(instruction);
        if (frees_a_register(*instruction)) place(*instruction);
      } else if (!instruction->isTerminator()) {
        prepare_for(*instruction);
        note_placed(*instruction);
      }
    }
  }

  void pass(const Detour& detour) {
    for (BasicBlock* side : detour.sides) {
      for (Instruction& instruction : *side) {
        llvm::isa<llvm::UnreachableInst>(side->getTerminator()) ? place_operands(instruction)
                                                                : prepare_for(instruction);
      }
    }
    for (Instruction& phi : detour.join->phis()) prepare_for(phi);
    prepare_for(*point_);
  }

  void finish() { place_all(walked_); }

 private:
  bool can_wait(const Instruction& instruction) const {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
      return load->isSimple() && (load->getType()->isVectorTy() ||
                                  llvm::all_of(load->users(), llvm::IsaPred<llvm::InsertElementInst>));
    if (instruction.isTerminator() || instruction.mayHaveSideEffects() || instruction.mayReadFromMemory() ||
        llvm::isa<llvm::AllocaInst>(instruction))
      return false;
    return instruction.getType()->isVectorTy() || is_offset(&instruction) || has_waiting_operand(instruction);
  }

  bool has_waiting_operand(const Instruction& instruction) const {
    return llvm::any_of(instruction.operand_values(),
                        [&](const Value* value) { return waiting_.contains(value); });
  }

  void place_operands(Instruction& user) { place_all(llvm::to_vector(user.operand_values())); }

  void prepare_for(Instruction& fixed) {
    place_operands(fixed);
    const bool spoils_loads = calls_read_block(fixed) ? ++copies_ == cpu_kept_copies
                                                      : fixed.mayWriteToMemory() && !is_prefetch(fixed);
    if (!spoils_loads) return;
    place_all(std::exchange(loads_, {}));
    copies_ = 0;
  }

  /// With all that they wait for: the first slice's work in its old order, then the second's, and so on.
  void place_all(llvm::ArrayRef<Value*> wanted) {
    llvm::SmallSetVector<Instruction*, 16> needed;
    const auto add = [&](Value* value) {
      if (waiting_.contains(value)) needed.insert(llvm::cast<Instruction>(value));
    };
    llvm::for_each(wanted, add);
    for (std::size_t next = 0; next < needed.size(); ++next)
      llvm::for_each(needed[next]->operand_values(), add);
    llvm::SmallVector<std::tuple<unsigned, unsigned, Instruction*>> order;
    for (Instruction* instruction : needed) {
      // Loads and shuffles come just before their first use.
      const auto found = llvm::isa<llvm::LoadInst>(instruction) ? starts_.end() : starts_.find(instruction);
      order.emplace_back(found == starts_.end() ? UINT_MAX : found->second, waiting_.lookup(instruction),
                         instruction);
    }
    llvm::sort(order);
    for (const auto& [start, number, instruction] : order) {
      if (waiting_.contains(instruction)) place_operands(*instruction);
      if (waiting_.contains(instruction)) place(*instruction);
    }
  }

  void place(Instruction& first) {
    llvm::SmallVector<Instruction*> ready{&first};
    while (!ready.empty()) {
      Instruction* instruction = ready.pop_back_val();
      if (!waiting_.erase(instruction)) continue;
      if (instruction != point_) instruction->moveBefore(point_->getIterator());
      note_placed(*instruction);
      if (instruction != point_) pace_prefetches();
      const auto offer = [&](Value& value) {
        for (llvm::User* user : value.users()) {
          auto* next = llvm::cast<Instruction>(user);
          if (waiting_.contains(next) && frees_a_register(*next)) ready.push_back(next);
        }
      };
      offer(*instruction);
      for (Value* operand : instruction->operand_values()) {
        if (is_last_use(*operand)) offer(*operand);
      }
    }
  }

  /// In one burst they would fill the queue of misses, and no work would overlap the wait.
  void pace_prefetches() {
    if (prefetches_.empty() || ++since_prefetch_ * prefetches_.size() <= waiting_.size()) return;
    since_prefetch_ = 0;
    Instruction* prefetch = prefetches_.front();
    prefetches_.pop_front();
    prefetch->moveBefore(point_->getIterator());
    if (auto* address = llvm::dyn_cast<Instruction>(prefetch->getOperand(0));
        is_offset(address) && address->hasOneUse())
      address->moveBefore(prefetch->getIterator());
    // Or else the code generator gathers them again.
    ir::order_accesses_at(*point_);
  }

  void note_placed(Instruction& instruction) {
    placed_.insert(&instruction);
    for (const Value* operand : instruction.operand_values()) {
      if (placed_.contains(operand)) --uses_left(*operand);
    }
  }

  unsigned& uses_left(const Value& value) {
    const auto [entry, is_new] = uses_left_.try_emplace(&value);
    if (is_new) entry->second = value.getNumUses();
    return entry->second;
  }

  bool is_last_use(const Value& value) {
    return value.getType()->isVectorTy() && placed_.contains(&value) && uses_left(value) == 1;
  }

  /// Then to wait would only keep more values alive.
  bool frees_a_register(const Instruction& instruction) {
    return !has_waiting_operand(instruction) &&
           llvm::any_of(instruction.operand_values(),
                        [&](const Value* value) { return is_last_use(*value); });
  }

  const SliceStarts& starts_;
  Instruction* point_ = nullptr;
  llvm::SmallVector<Value*> walked_;
  /// With their places in `walked_`.
  llvm::DenseMap<const Value*, unsigned> waiting_;
  llvm::DenseSet<const Value*> placed_;
  llvm::DenseMap<const Value*, unsigned> uses_left_;
  /// The loads and the calls of `read_block` since the last write.
  llvm::SmallVector<Value*> loads_;
  unsigned copies_ = 0;
  std::deque<Instruction*> prefetches_;
  std::size_t since_prefetch_ = 0;
};

}  // namespace

void order_slices(llvm::Function& function, const SliceStarts& starts) {
  llvm::DenseSet<const BasicBlock*> done;
  for (BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    Trace trace(starts);
    while (done.insert(block).second) {
      trace.walk(*block);
      const std::optional<Detour> detour = detour_from(*block);
      if (!detour) break;
      trace.pass(*detour);
      block = detour->join;
    }
    trace.finish();
  }
}

}  // namespace galvan::cpu
