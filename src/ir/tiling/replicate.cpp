#include "ir/tiling/replicate.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "ir/matrix/merge.h"
#include "ir/primitives.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/uneven_loops.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// A fusion's groups are numbered in rows, and a copy by the first group that uses it.
class Replicator {
 public:
  Replicator(llvm::Function& function, GroupDependence& dependence, const Fusion& fusion)
      : function_(function), dependence_(dependence), fusion_(fusion), count_(fusion[0] * fusion[1]) {}

  void run() {
    BasicBlock& entry = function_.getEntryBlock();
    BasicBlock* body = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    llvm::SmallVector<llvm::BranchInst*> early_exits;
    for (Instruction& instruction : llvm::instructions(function_)) {
      if (axis_of(instruction) != 0) positions_.push_back(&instruction);
      if (goes_on_with_all(instruction) && dependence_.of(instruction.getParent()) == 0)
        early_exits.push_back(llvm::cast<llvm::BranchInst>(&instruction));
    }
    const bool assumes = !dependence_.agreed.empty() || !dependence_.zero_masks.empty();
    llvm::ValueToValueMapTy originals;
    llvm::SmallVector<BasicBlock*> fallback;
    if (assumes) fallback = copy_function(originals);
    Value* holds = assumes ? test_assumptions(*entry.getTerminator()) : nullptr;

    for (SerialRegion& region : dependence_.regions) enclose(region);
    for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(function_.getParent()->globals())) {
      for (const unsigned group : further_copies(dependence_.of(&variable)))
        copies_[{&variable, group}] = &create_variable(variable, size_of(variable));
    }
    for (BasicBlock& block : function_) {
      if (dependence_.of(&block) == 0) copy_in_place(block);
    }
    for (const SerialRegion& region : dependence_.regions) copy_blocks(region);
    connect_copies();
    for (const SerialRegion& region : dependence_.regions) chain(region);
    for (llvm::BranchInst* branch : early_exits) leave_together(*branch);
    number_groups();
    if (assumes) take_turns(fallback, *holds, *body);
  }

 private:
  unsigned copy_for(unsigned group, Axes axes) const {
    return ((axes & 1) != 0 ? group % fusion_[0] : 0) +
           ((axes & 2) != 0 ? group / fusion_[0] * fusion_[0] : 0);
  }

  llvm::SmallVector<unsigned> further_copies(Axes axes) const {
    llvm::SmallVector<unsigned> groups;
    for (unsigned group = 1; axes != 0 && group < count_; ++group) {
      if (copy_for(group, axes) == group) groups.push_back(group);
    }
    return groups;
  }

  template <class Kind>
  Kind* in_group(Kind* value, unsigned group) const {
    const unsigned copy = copy_for(group, dependence_.of(value));
    return copy == 0 ? value : llvm::cast<Kind>(copies_.at({value, copy}));
  }

  /// The position of a fusion's group, given that of the fusion.
  Value* position_in(llvm::IRBuilder<>& builder, Instruction& position, Value* group) const {
    Value* width = builder.getInt32(fusion_[0]);
    const bool is_x = axis_of(position) == 1;
    return builder.CreateNUWAdd(builder.CreateNUWMul(&position, builder.getInt32(fusion_[is_x ? 0 : 1])),
                                is_x ? builder.CreateURem(group, width) : builder.CreateUDiv(group, width));
  }

  void set_position(Instruction& position, Value* group) const {
    const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(position.uses()));
    llvm::IRBuilder<> builder(position.getNextNode());
    Value* own = position_in(builder, position, group);
    for (llvm::Use* use : uses) use->set(own);
  }

  llvm::SmallVector<BasicBlock*> copy_function(llvm::ValueToValueMapTy& copies) const {
    llvm::SmallVector<BasicBlock*> blocks(llvm::make_pointer_range(llvm::drop_begin(function_)));
    for (BasicBlock*& block : blocks) {
      BasicBlock* copy = llvm::CloneBasicBlock(block, copies, ".alone");
      copies[std::exchange(block, copy)] = copy;
    }
    for (BasicBlock* block : blocks) block->insertInto(&function_);
    llvm::remapInstructionsInBlocks(blocks, copies);
    return blocks;
  }

  Value* at_start(llvm::IRBuilder<>& builder, Value* value, unsigned group) {
    auto* original = llvm::dyn_cast<Instruction>(value);
    if (!original) return value;
    const std::pair key(value, copy_for(group, dependence_.of(value)));
    if (const auto known = at_start_.find(key); known != at_start_.end()) return known->second;
    Instruction* copy = original->clone();
    copy->dropPoisonGeneratingAnnotations();
    for (llvm::Use& operand : copy->operands()) operand.set(at_start(builder, operand, key.second));
    builder.Insert(copy);
    return at_start_[key] =
               axis_of(*copy) != 0 ? position_in(builder, *copy, builder.getInt32(key.second)) : copy;
  }

  Value* test_assumptions(Instruction& place) {
    llvm::IRBuilder<> builder(&place);
    Value* holds = builder.getTrue();
    const auto require = [&](Value* condition) {
      holds = builder.CreateAnd(builder.CreateFreeze(condition), holds);
    };
    for (Value* mask : dependence_.zero_masks) require(builder.CreateIsNull(at_start(builder, mask, 0)));
    for (Value* condition : dependence_.agreed) {
      for (const unsigned group : further_copies(dependence_.of(condition)))
        require(builder.CreateICmpEQ(at_start(builder, condition, 0), at_start(builder, condition, group)));
    }
    return holds;
  }

  /// Gives the region a first and a last block of its own, with one edge in and one edge out.
  void enclose(SerialRegion& region) {
    const auto gather = [&](BasicBlock* target, bool from_inside) {
      llvm::SetVector<BasicBlock*> sources;
      for (BasicBlock* source : llvm::predecessors(target)) {
        if (region.blocks.contains(source) == from_inside) sources.insert(source);
      }
      BasicBlock* block = llvm::SplitBlockPredecessors(target, sources.getArrayRef(), ".gather");
      for (const llvm::PHINode& phi : block->phis()) dependence_.set(&phi, region.axes);
      return block;
    };
    const auto add = [&](BasicBlock* block) {
      region.blocks.insert(block);
      dependence_.set(block, region.axes);
      dependence_.set(block->getTerminator(), region.axes);
    };
    BasicBlock* exit = nullptr;
    for (BasicBlock* block : region.blocks) {
      for (BasicBlock* successor : llvm::successors(block)) {
        if (!region.blocks.contains(successor)) exit = successor;
      }
    }
    BasicBlock* last = gather(exit, true);
    BasicBlock* before = gather(region.entry, false);
    region.entry = before->splitBasicBlock(before->getTerminator());
    add(region.entry);
    add(last);
  }

  Instruction* copy(Instruction& original, unsigned group) {
    Instruction* copy = original.clone();
    copies_[{&original, group}] = copy;
    made_.emplace_back(copy, group);
    return copy;
  }

  /// Copies follow their originals in runs. Long ones keep each group's stores together, and its products,
  /// so that they can merge. But shared memory must change only when all groups have got there.
  void copy_in_place(BasicBlock& block) {
    llvm::SmallVector<Instruction*> run;
    std::optional<Axes> effects;
    bool has_products = false;
    const auto finish = [&](Instruction& place) {
      for (unsigned group = 1; group < count_; ++group) {
        for (Instruction* original : run) {
          if (copy_for(group, dependence_.of(original)) == group)
            copy(*original, group)->insertBefore(place.getIterator());
        }
      }
      run.clear();
      effects.reset();
      has_products = false;
    };
    for (Instruction* instruction : llvm::to_vector(llvm::make_pointer_range(block))) {
      const Axes axes = dependence_.of(instruction);
      const bool is_product = llvm::isa<matrix::Product>(instruction);
      const bool has_effect = instruction->mayReadOrWriteMemory() &&
                              !instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load);
      const bool ends_phis =
          !run.empty() && llvm::isa<llvm::PHINode>(run.back()) && !llvm::isa<llvm::PHINode>(instruction);
      if (instruction->isTerminator() || ends_phis || (has_effect && effects.value_or(axes) != axes) ||
          (has_products && !is_product && !matrix::is_carrier(*instruction))) {
        finish(*instruction);
      }
      if (axes != 0) run.push_back(instruction);
      if (has_effect) effects = axes;
      has_products |= is_product;
    }
  }

  void copy_blocks(const SerialRegion& region) {
    for (const unsigned group : further_copies(region.axes)) {
      for (BasicBlock* block : region.blocks) {
        BasicBlock* own = BasicBlock::Create(function_.getContext(), block->getName(), &function_);
        copies_[{block, group}] = own;
        serial_copies_.insert(own);
        for (Instruction& original : *block) copy(original, group)->insertInto(own, own->end());
      }
    }
  }

  void connect_copies() {
    for (const auto& [instruction, group] : made_) {
      for (llvm::Use& operand : instruction->operands()) operand.set(in_group(operand.get(), group));
      auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction);
      if (!phi) continue;
      for (unsigned index = 0; index < phi->getNumIncomingValues(); ++index) {
        // Behind a region, the way in is for `chain` to set.
        if (serial_copies_.contains(phi->getParent()))
          phi->setIncomingBlock(index, in_group(phi->getIncomingBlock(index), group));
      }
    }
  }

  void chain(const SerialRegion& region) {
    BasicBlock* last = region.blocks.back();
    BasicBlock* exit = last->getSingleSuccessor();
    BasicBlock* previous = last;
    for (const unsigned group : further_copies(region.axes)) {
      previous->getTerminator()->setSuccessor(0, in_group(region.entry, group));
      if (region.shares_variable) create_barrier(*previous->getTerminator());
      previous = in_group(last, group);
    }
    previous->getTerminator()->setSuccessor(0, exit);
    exit->replacePhiUsesWith(last, previous);
  }

  void leave_together(llvm::BranchInst& branch) {
    llvm::IRBuilder<> builder(&branch);
    Value* own = branch.getCondition();
    const bool leaves_if_true =
        !llvm::DominatorTree(function_).dominates(branch.getSuccessor(0), branch.getParent());
    for (const unsigned group : further_copies(dependence_.of(own))) {
      branch.setCondition(builder.CreateBinOp(leaves_if_true ? Instruction::Or : Instruction::And,
                                              branch.getCondition(), in_group(own, group)));
    }
  }

  void number_groups() {
    llvm::IntegerType* word = llvm::Type::getInt32Ty(function_.getContext());
    for (Instruction* position : positions_) {
      for (const unsigned group : further_copies(dependence_.of(position)))
        set_position(*in_group(position, group), llvm::ConstantInt::get(word, group));
      set_position(*position, llvm::ConstantInt::get(word, 0));
    }
  }

  void take_turns(llvm::ArrayRef<BasicBlock*> blocks, Value& holds, BasicBlock& fused) {
    BasicBlock& entry = function_.getEntryBlock();
    BasicBlock* header = BasicBlock::Create(function_.getContext(), "turn", &function_, blocks.front());
    BasicBlock* latch = BasicBlock::Create(function_.getContext(), "next_turn", &function_);
    BasicBlock* done = BasicBlock::Create(function_.getContext(), "turns_done", &function_);
    llvm::ReplaceInstWithInst(entry.getTerminator(), llvm::BranchInst::Create(&fused, header, &holds));

    llvm::IRBuilder<> builder(header);
    llvm::PHINode* group = builder.CreatePHI(builder.getInt32Ty(), 2);
    Instruction* start = builder.CreateBr(blocks.front());
    if (threadgroup_bytes(*function_.getParent()) != 0) create_barrier(*start);
    builder.SetInsertPoint(latch);
    Value* next = builder.CreateNUWAdd(group, builder.getInt32(1));
    builder.CreateCondBr(builder.CreateICmpEQ(next, builder.getInt32(count_)), done, header);
    group->addIncoming(builder.getInt32(0), &entry);
    group->addIncoming(next, latch);
    llvm::ReturnInst::Create(function_.getContext(), done);

    for (BasicBlock* block : blocks) {
      if (llvm::isa<llvm::ReturnInst>(block->getTerminator()))
        llvm::ReplaceInstWithInst(block->getTerminator(), llvm::BranchInst::Create(latch));
      for (Instruction& instruction : *block) {
        if (axis_of(instruction) != 0) set_position(instruction, group);
      }
    }
    // This seldom runs, and is not worth more code.
    const llvm::LoopInfo loops{llvm::DominatorTree(function_)};
    for (llvm::Loop* loop : loops.getLoopFor(header)->getLoopsInPreorder()) loop->setLoopAlreadyUnrolled();
  }

  llvm::Function& function_;
  GroupDependence& dependence_;
  Fusion fusion_;
  unsigned count_;
  std::map<std::pair<const Value*, unsigned>, Value*> copies_;
  std::map<std::pair<const Value*, unsigned>, Value*> at_start_;
  std::vector<std::pair<Instruction*, unsigned>> made_;
  llvm::SmallPtrSet<const BasicBlock*, 16> serial_copies_;
  std::vector<Instruction*> positions_;
};

}  // namespace

void replicate(llvm::Function& function, GroupDependence& dependence, const Fusion& fusion) {
  Replicator(function, dependence, fusion).run();
}

}  // namespace galvan::ir::tiling
