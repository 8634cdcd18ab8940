#include "ir/transforms/software_pipelining.h"

#include <llvm/Analysis/DomTreeUpdater.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <functional>

#include "ir/analysis/address_analysis.h"
#include "ir/analysis/loop_analyses.h"
#include "ir/analysis/objects_behind.h"
#include "ir/kernel.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::ir {
namespace {

using llvm::Instruction;
using llvm::LoadInst;
using llvm::Value;
using Batch = PipelinePolicy::Batch;
using Role = PipelinePolicy::Role;

constexpr std::size_t longest_slice_in_loop = 60;
constexpr std::size_t longest_slice_outside = 40;

/// The instructions that work out a value from positions and launch values alone; in `loop`, also from what
/// is known before it, and from phis that move on in the same way.
class Slice {
 public:
  Slice(Value& value, const llvm::Loop* loop, const PipelinePolicy& policy)
      : loop_(loop), policy_(policy), is_complete_(add(value)) {}

  bool is_complete() const { return is_complete_; }
  bool differs_in_each_thread() const { return is_complete_ && uses_thread_ && !moving_.empty(); }
  bool moves_with_group(const Value& value) const { return moving_.contains(&value); }

 private:
  bool add(Value& value) {
    auto* instruction = llvm::dyn_cast<Instruction>(&value);
    if (!instruction || (loop_ && !loop_->contains(instruction)) || !seen_.insert(instruction).second)
      return true;
    const Role role = policy_.role_of(*instruction);
    uses_thread_ |= role == Role::thread_position;
    if (role == Role::group_position) moving_.insert(instruction);
    // Outside loops these are used as they are. In a loop they are copied, operands and all.
    if (!loop_ && role != Role::arithmetic) return role != Role::unknown;
    if (seen_.size() > (loop_ ? longest_slice_in_loop : longest_slice_outside)) return false;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
      return loop_ && phi->getParent() == loop_->getHeader() &&
             add(*phi->getIncomingValueForBlock(loop_->getLoopLatch()));
    }
    return role != Role::unknown && llvm::all_of(instruction->operand_values(), [&](Value* operand) {
             if (!add(*operand)) return false;
             if (moves_with_group(*operand)) moving_.insert(instruction);
             return true;
           });
  }

  const llvm::Loop* loop_;
  const PipelinePolicy& policy_;
  llvm::SmallPtrSet<const Value*, 16> seen_;
  llvm::SmallPtrSet<const Value*, 16> moving_;
  bool uses_thread_ = false;
  bool is_complete_;
};

/// Works out values of complete slices again, in front of `place`.
class Replay {
 public:
  /// An instruction's new value, or null if it is to be copied.
  using Given = std::function<Value*(Instruction&)>;

  /// An instruction's promises not to overflow hold only if it will really run with these operands.
  Replay(Instruction* place, bool will_really_run, Given given)
      : builder_(place), will_really_run_(will_really_run), given_(std::move(given)) {}

  /// An iteration that will run, in which the header's phis have these values.
  static Replay of_iteration(Instruction* place, const llvm::Loop& loop,
                             std::function<Value*(llvm::PHINode&)> phi_value) {
    return {place, true, [&loop, phi_value = std::move(phi_value)](Instruction& instruction) -> Value* {
              if (!loop.contains(&instruction)) return &instruction;
              auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
              return phi ? phi_value(*phi) : nullptr;
            }};
  }

  Value* value_of(Value* value) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (!instruction) return value;
    if (Value* known = values_.lookup(instruction)) return known;
    if (Value* given = given_(*instruction)) return values_[instruction] = given;
    Instruction* copy = instruction->clone();
    if (!will_really_run_) copy->dropPoisonGeneratingAnnotations();
    for (llvm::Use& operand : copy->operands()) operand.set(value_of(operand));
    return values_[instruction] = builder_.Insert(copy);
  }

  /// As whole words where it can be. Taking a value apart would have to wait for it.
  Value* load(LoadInst& original) {
    const std::uint64_t bits = original.getType()->getPrimitiveSizeInBits();
    llvm::Type* type = original.getType();
    if (type->isVectorTy() && bits != 0 && bits % 32 == 0 && original.getAlign() >= 4)
      type = llvm::FixedVectorType::get(builder_.getInt32Ty(), bits / 32);
    // Not marked invariant, or it could be sunk to its use again.
    return builder_.CreateAlignedLoad(type, value_of(original.getPointerOperand()), original.getAlign());
  }

 private:
  llvm::IRBuilder<> builder_;
  bool will_really_run_;
  Given given_;
  llvm::DenseMap<const Instruction*, Value*> values_;
};

/// The part of a load's address that moves: the offset if the address has been split, since that may wrap at
/// its own width, and otherwise all of it.
Value& moving_part(LoadInst& load) {
  const Address address = address_of(load);
  return llvm::isa<llvm::Argument>(address.root) ? *address.offset : *load.getPointerOperand();
}

bool may_change_buffers(const Instruction& instruction) {
  if (instruction.isAtomic()) return true;
  const auto* move = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
  const Value* pointer = move ? move->getRawDest() : llvm::getLoadStorePointerOperand(&instruction);
  const auto is_apart = [](const Value* object) {
    return llvm::isa<llvm::AllocaInst>(object) ||
           object->getType()->getPointerAddressSpace() == threadgroup_space;
  };
  return pointer && instruction.mayWriteToMemory() && !llvm::all_of(objects_behind(pointer), is_apart);
}

class Pipeliner {
 public:
  /// Plans everything before anything changes.
  Pipeliner(llvm::Function& function, PipelinePolicy& policy) : policy_(policy), addresses_(function) {
    for (const llvm::Loop* loop : analyses_.loops.getLoopsInPreorder()) {
      if (!policy.takes(*loop)) continue;
      const auto loads = into_registers() ? predictable_loads(*loop) : stepping_loads(*loop);
      if (!loads.empty()) add(loop, policy.schedule_iterations(*loop, loads, addresses_));
    }
    if (policy.looks_across_groups())
      add(nullptr, policy.schedule_groups(streaming_loads(function), addresses_));
  }

  bool has_plans() const { return !plans_.empty(); }

  void run() {
    llvm::SCEVExpander expander(analyses_.evolution, "step", /*PreserveLCSSA=*/false);
    for (const auto& [loop, batch] : plans_) {
      if (!loop) {
        for (LoadInst* load : batch.loads) prefetch_for_later_group(*load, batch.place);
      } else if (!into_registers()) {
        for (LoadInst* load : batch.loads) prefetch_for_next_iteration(*load, batch.place, *loop, expander);
      } else if (loop->getLoopPreheader()) {
        load_for_next_iteration(batch, *loop);
      }
    }
  }

 private:
  using Loads = llvm::SmallVector<LoadInst*>;

  bool into_registers() const { return policy_.destination() == PipelinePolicy::Destination::registers; }

  void add(const llvm::Loop* loop, PipelinePolicy::Schedule schedule) {
    for (Batch& batch : schedule) plans_.emplace_back(loop, std::move(batch));
  }

  /// Those in `blocks` whose innermost loop is `loop`.
  template <class Blocks>
  Loads loads_in(const Blocks& blocks, const llvm::Loop* loop,
                 llvm::function_ref<bool(LoadInst&)> can_start) {
    Loads loads;
    for (llvm::BasicBlock* block : blocks) {
      if (analyses_.loops.getLoopFor(block) != loop) continue;
      for (Instruction& instruction : *block) {
        auto* load = llvm::dyn_cast<LoadInst>(&instruction);
        if (load && policy_.takes(*load) && can_start(*load)) loads.push_back(load);
      }
    }
    return loads;
  }

  Loads streaming_loads(llvm::Function& function) {
    return loads_in(llvm::make_pointer_range(function), nullptr, [&](LoadInst& load) {
      return Slice(*load.getPointerOperand(), nullptr, policy_).differs_in_each_thread();
    });
  }

  void prefetch_for_later_group(LoadInst& load, Instruction* place) const {
    const Slice slice(*load.getPointerOperand(), nullptr, policy_);
    llvm::IRBuilder<> builder(place);
    Value* exists = builder.getTrue();
    Replay later(place, false, [&](Instruction& instruction) -> Value* {
      if (!slice.moves_with_group(instruction)) return &instruction;
      if (policy_.role_of(instruction) != Role::group_position) return nullptr;
      const PipelinePolicy::LaterGroup group = policy_.later_group(builder, instruction);
      exists = builder.CreateAnd(exists, group.exists);
      return group.position;
    });
    Value* address = later.value_of(load.getPointerOperand());
    policy_.prefetch(builder, address, exists);
  }

  Loads stepping_loads(const llvm::Loop& loop) {
    const llvm::SCEVExpander expander(analyses_.evolution, "step");
    return loads_in(loop.blocks(), &loop, [&](LoadInst& load) {
      const llvm::SCEV* step = addresses_.step(moving_part(load), loop);
      return step && expander.isSafeToExpandAt(step, &load);
    });
  }

  void prefetch_for_next_iteration(LoadInst& load, Instruction* place, const llvm::Loop& loop,
                                   llvm::SCEVExpander& expander) {
    Value& moving = moving_part(load);
    Value* step = expander.expandCodeFor(addresses_.step(moving, loop), nullptr, load.getIterator());
    llvm::IRBuilder<> builder(place);
    Value* address = moving.getType()->isPointerTy()
                         ? builder.CreatePtrAdd(&moving, step)
                         : builder.CreatePtrAdd(address_of(load).root, builder.CreateAdd(&moving, step));
    policy_.prefetch(builder, address, builder.getTrue());
  }

  /// A load may move if nothing writes its memory, and if it is known early whether and where it will run.
  Loads predictable_loads(const llvm::Loop& loop) {
    const auto is_predictable = [&](Value* value) { return Slice(*value, &loop, policy_).is_complete(); };
    const llvm::BasicBlock* latch = loop.getLoopLatch();
    const auto* branch = latch ? llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator()) : nullptr;
    if (!branch || loop.getExitingBlock() != latch || !is_predictable(branch->getCondition())) return {};
    const bool is_before_writes =
        policy_.meets_at_barriers() &&
        llvm::none_of(llvm::inverse_depth_first(latch),
                      [](const llvm::BasicBlock* block) { return llvm::any_of(*block, may_change_buffers); });
    return loads_in(blocks_of_every_iteration(loop, addresses_), &loop, [&](LoadInst& load) {
      return load.isSimple() &&
             (is_before_writes || load.hasMetadata(llvm::LLVMContext::MD_invariant_load)) &&
             is_predictable(load.getPointerOperand());
    });
  }

  /// The loads run only if there is a next iteration, so they touch nothing that the kernel would not.
  void load_for_next_iteration(const Batch& batch, const llvm::Loop& loop) {
    const auto as_it_is = [](llvm::PHINode& phi) { return &phi; };
    llvm::BasicBlock* preheader = loop.getLoopPreheader();
    auto* branch = llvm::cast<llvm::BranchInst>(loop.getLoopLatch()->getTerminator());
    Value* goes_on = Replay::of_iteration(batch.place, loop, as_it_is).value_of(branch->getCondition());
    if (branch->getSuccessor(0) != loop.getHeader())
      goes_on = llvm::IRBuilder<>(batch.place).CreateNot(goes_on);
    llvm::BasicBlock* before = batch.place->getParent();
    llvm::DomTreeUpdater updater(analyses_.dominators, llvm::DomTreeUpdater::UpdateStrategy::Eager);
    Instruction* ahead = llvm::SplitBlockAndInsertIfThen(goes_on, batch.place->getIterator(), false, nullptr,
                                                         &updater, &analyses_.loops);
    llvm::BasicBlock* latch = branch->getParent();

    Replay first = Replay::of_iteration(preheader->getTerminator(), loop, [&](llvm::PHINode& phi) {
      return phi.getIncomingValueForBlock(preheader);
    });
    Replay present = Replay::of_iteration(ahead, loop, as_it_is);
    Replay next = Replay::of_iteration(ahead, loop, [&](llvm::PHINode& phi) {
      return present.value_of(phi.getIncomingValueForBlock(latch));
    });
    for (LoadInst* load : batch.loads) {
      Value* initial = first.load(*load);
      llvm::PHINode* held = llvm::PHINode::Create(initial->getType(), 2, "", loop.getHeader()->begin());
      llvm::PHINode* coming =
          llvm::PHINode::Create(initial->getType(), 2, "", batch.place->getParent()->begin());
      coming->addIncoming(next.load(*load), ahead->getParent());
      coming->addIncoming(held, before);
      held->addIncoming(initial, preheader);
      held->addIncoming(coming, latch);
      load->replaceAllUsesWith(llvm::IRBuilder<>(load).CreateBitCast(held, load->getType()));
      load->eraseFromParent();
    }
  }

  PipelinePolicy& policy_;
  AddressAnalysis addresses_;
  LoopAnalyses& analyses_ = addresses_.loops();
  /// With no loop, for a later group.
  std::vector<std::pair<const llvm::Loop*, Batch>> plans_;
};

}  // namespace

Role PipelinePolicy::role_of(Instruction& instruction) const {
  const bool is_pure =
      !instruction.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&instruction);
  return is_pure ? Role::arithmetic : Role::unknown;
}

void pipeline_loads(llvm::Function& function, PipelinePolicy& policy) {
  Pipeliner(function, policy).run();
}

bool has_loads_to_pipeline(llvm::Function& function, PipelinePolicy& policy) {
  return Pipeliner(function, policy).has_plans();
}

llvm::SmallVector<llvm::BasicBlock*> blocks_of_every_iteration(const llvm::Loop& loop,
                                                               AddressAnalysis& addresses) {
  const LoopAnalyses& analyses = addresses.loops();
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  if (!loop.getLoopLatch()) return blocks;
  for (const auto* node = analyses.dominators.getNode(loop.getLoopLatch()); loop.contains(node->getBlock());
       node = node->getIDom()) {
    if (analyses.loops.getLoopFor(node->getBlock()) == &loop) blocks.push_back(node->getBlock());
  }
  std::ranges::reverse(blocks);
  return blocks;
}

}  // namespace galvan::ir
