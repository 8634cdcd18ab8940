#include "ir/tiling/merge_iterations.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "ir/analysis/objects_behind.h"
#include "ir/analysis/used_primitives.h"
#include "ir/matrix/operations.h"
#include "ir/prepare.h"
#include "ir/primitives.h"
#include "ir/tiling/bank_conflicts.h"
#include "ir/tiling/deal.h"
#include "ir/tiling/footprints.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/loop_demand.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned most_iterations = 4;
constexpr std::size_t most_instructions = 8000;
/// With so many between them, barriers cost little.
constexpr std::int64_t most_products = 512;

struct Tile {
  llvm::SmallVector<llvm::StoreInst*> stores;
  /// Up to the end of what the loop touches.
  std::uint64_t bytes = 0;
  std::optional<Deal> deal;

  /// The copies that one request fills lie in different banks.
  std::uint64_t pitch() const {
    return llvm::alignTo(bytes, bank_period) +
           (deal ? llvm::alignTo(deal->row_bytes(), variable_alignment) : 0);
  }
};

class TileLoop {
 public:
  TileLoop(llvm::Loop& loop, AddressAnalysis& addresses, const TileFacts& facts)
      : loop_(loop), body_(*loop.getHeader()), addresses_(addresses), footprints_(addresses.loops(), facts) {}

  /// How many iterations to merge; 1 to leave the loop.
  unsigned plan(const Budget& budget) {
    back_edges_ = addresses_.loops().evolution.getBackedgeTakenCount(&loop_);
    if (llvm::isa<llvm::SCEVCouldNotCompute>(back_edges_) ||
        !llvm::SCEVExpander(addresses_.loops().evolution, "")
             .isSafeToExpandAt(back_edges_, loop_.getLoopPreheader()->getTerminator()) ||
        !find_tiles() || !are_tiles_private()) {
      return 1;
    }
    const LoopDemand demand = LoopDemand::of(loop_);
    // Between its products such a loop has other work, whose values would all be needed at once.
    if (demand.temporaries != 0) return 1;
    const auto most = addresses_.loops().evolution.getUnsignedRangeMax(back_edges_);
    for (unsigned count = most_iterations; count > 1; count /= 2) {
      std::uint64_t memory = threadgroup_bytes(*body_.getModule());
      bool fits = demand.sums + count * demand.staged <= budget.register_bytes &&
                  count * body_.size() <= most_instructions &&
                  count * llvm::count_if(body_, llvm::IsaPred<matrix::Product>) <= most_products &&
                  most.uge(count - 1);
      for (auto& [variable, tile] : tiles_) {
        tile.deal = Deal::find(tile.stores, loop_, count, addresses_, budget);
        memory += std::max(count * tile.pitch(), size_of(*variable)) - size_of(*variable);
        // Addresses are compared in 16 bits.
        fits &= count * tile.pitch() <= max_threadgroup_bytes;
      }
      if (fits && memory <= budget.threadgroup_bytes) return count;
    }
    return 1;
  }

  void merge(unsigned count) {
    BasicBlock* preheader = loop_.getLoopPreheader();
    BasicBlock* exit = loop_.getExitBlock();
    llvm::IRBuilder<> builder(preheader->getTerminator());
    Value* back_edges = llvm::SCEVExpander(addresses_.loops().evolution, "")
                            .expandCodeFor(back_edges_, nullptr, preheader->getTerminator());
    // No overflow, as adding one to the back edges might have.
    Value* divisor = llvm::ConstantInt::get(back_edges->getType(), count);
    Value* comes_out_even = builder.CreateICmpEQ(builder.CreateURem(back_edges, divisor),
                                                 llvm::ConstantInt::get(divisor->getType(), count - 1));
    Value* rounds = builder.CreateAdd(builder.CreateUDiv(back_edges, divisor),
                                      builder.CreateZExt(comes_out_even, divisor->getType()));
    Value* has_rounds =
        builder.CreateICmpUGE(back_edges, llvm::ConstantInt::get(divisor->getType(), count - 1));

    const auto create_block = [&](const char* name) {
      return BasicBlock::Create(body_.getContext(), name, body_.getParent(), &body_);
    };
    BasicBlock* before = create_block("before_merged");
    BasicBlock* merged = create_block("merged");
    BasicBlock* after = create_block("after_merged");
    BasicBlock* rest = create_block("rest");
    llvm::ReplaceInstWithInst(preheader->getTerminator(), llvm::BranchInst::Create(before, rest, has_rounds));
    llvm::BranchInst::Create(merged, before);
    llvm::BranchInst::Create(&body_, rest);
    create_barrier(*llvm::BranchInst::Create(exit, rest, comes_out_even, after));

    builder.SetInsertPoint(merged);
    llvm::PHINode* left = builder.CreatePHI(rounds->getType(), 2);
    values_.resize(count + 1);
    for (llvm::PHINode& phi : body_.phis())
      values_[0][&phi] = builder.CreatePHI(phi.getType(), 2, phi.getName());
    Value* next = builder.CreateSub(left, llvm::ConstantInt::get(left->getType(), 1));
    left->addIncoming(rounds, before);
    left->addIncoming(next, merged);
    Instruction* latch = builder.CreateCondBr(builder.CreateIsNull(next), after, merged);
    builder.SetInsertPoint(latch);
    create_body(builder, count, *before->getTerminator());

    for (llvm::PHINode& phi : exit->phis())
      phi.addIncoming(in_iteration(builder, count - 1, phi.getIncomingValueForBlock(&body_)), after);
    for (llvm::PHINode& phi : body_.phis()) {
      Value* start = phi.getIncomingValueForBlock(preheader);
      Value* end = in_iteration(builder, count, &phi);
      auto* own = llvm::cast<llvm::PHINode>(values_[0][&phi]);
      own->addIncoming(start, before);
      own->addIncoming(end, merged);
      llvm::PHINode* resumed = llvm::PHINode::Create(phi.getType(), 2, "", rest->begin());
      resumed->addIncoming(start, preheader);
      resumed->addIncoming(end, after);
      phi.setIncomingValueForBlock(preheader, resumed);
    }
    body_.replacePhiUsesWith(preheader, rest);
    loop_.setLoopAlreadyUnrolled();
    latch->setMetadata(llvm::LLVMContext::MD_loop,
                       llvm::makePostTransformationMetadata(body_.getContext(), loop_.getLoopID(), {}, {}));

    for (const auto& [variable, tile] : tiles_) {
      if (count * tile.pitch() <= size_of(*variable)) continue;
      variable->replaceAllUsesWith(&create_variable(*variable, count * tile.pitch()));
    }
  }

 private:
  /// Whether it can be worked out ahead of the products, in any iteration.
  bool is_from_buffers(Value& value) {
    auto* instruction = llvm::dyn_cast<Instruction>(&value);
    if (!instruction || instruction->getParent() != &body_ || !from_buffers_.insert(instruction).second)
      return true;
    return (llvm::isa<llvm::LoadInst>(value) ? accesses_of(*instruction).front().is_in_buffer()
                                             : !instruction->mayReadOrWriteMemory()) &&
           !is_convergent_call(value) && llvm::all_of(instruction->operand_values(), [&](Value* operand) {
             return is_from_buffers(*operand);
           });
  }

  bool find_tiles() {
    // Those whose filling a barrier or a read has ended.
    llvm::SmallPtrSet<const Value*, 8> filled;
    llvm::DenseMap<const Value*, std::uint64_t> ends;
    for (Instruction& instruction : body_) {
      if (is_barrier(instruction)) filled.insert_range(llvm::make_first_range(tiles_));
      for (const Access& access : accesses_of(instruction)) {
        const auto footprint = footprints_.of(access);
        if (!footprint && !access.writes && llvm::isa<llvm::LoadInst>(instruction)) continue;
        if (!footprint || !footprint->variable) return false;
        ends[footprint->variable] = std::max(ends[footprint->variable], footprint->end);
        auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
        if (llvm::isa<llvm::LoadInst>(instruction)) {
          filled.insert(footprint->variable);
        } else if (store && footprint->is_exact() && !filled.contains(footprint->variable) &&
                   is_from_buffers(*store->getValueOperand())) {
          tiles_[footprint->variable].stores.push_back(store);
        } else {
          return false;
        }
      }
    }
    for (auto& [variable, tile] : tiles_) tile.bytes = ends[variable];
    return !tiles_.empty();
  }

  /// No value passes through a tile into or out of the loop, and growing one hides no stray write.
  bool are_tiles_private() {
    const auto reaches = [](const BasicBlock& from, const BasicBlock& to) {
      return llvm::is_contained(llvm::depth_first(&from), &to);
    };
    for (BasicBlock& block : *body_.getParent()) {
      if (&block == &body_) continue;
      std::optional<bool> is_apart;
      for (Instruction& instruction : block) {
        for (const Access& access : accesses_of(instruction)) {
          const auto is_tile = [&](const Value* object) { return tiles_.contains(as_variable(object)); };
          if (llvm::none_of(objects_behind(*access.pointer), is_tile)) continue;
          if (!is_apart) is_apart = !reaches(block, body_) && !reaches(body_, block);
          if (!*is_apart || (access.writes && !footprints_.of(access)->is_exact())) return false;
        }
      }
    }
    return true;
  }

  Value* in_iteration(llvm::IRBuilder<>& builder, unsigned iteration, Value* value) {
    auto* original = llvm::dyn_cast<Instruction>(value);
    if (!original || original->getParent() != &body_) return value;
    if (Value* known = values_[iteration].lookup(value)) return known;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(original))
      return in_iteration(builder, iteration - 1, phi->getIncomingValueForBlock(&body_));
    Instruction* copy = original->clone();
    for (llvm::Use& operand : copy->operands()) operand.set(in_iteration(builder, iteration, operand));
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(original)) {
      const auto* tile = tiles_.find(as_variable(objects_behind(load->getPointerOperand()).front()));
      if (tile != tiles_.end())
        copy->setOperand(
            0, builder.CreatePtrAdd(copy->getOperand(0), builder.getInt64(iteration * tile->second.pitch())));
    }
    copy->insertBefore(builder.GetInsertPoint());
    return values_[iteration][value] = copy;
  }

  void fill(llvm::IRBuilder<>& builder, const Tile& tile, Value* iteration,
            llvm::function_ref<Value*(Value*)> value_of) {
    // The loads come first, so that they can merge.
    for (llvm::StoreInst* store : tile.stores) value_of(store->getValueOperand());
    Value* offset = builder.CreateNUWMul(builder.CreateZExt(iteration, builder.getInt64Ty()),
                                         builder.getInt64(tile.pitch()));
    for (llvm::StoreInst* store : tile.stores) {
      Instruction* copy = store->clone();
      copy->setOperand(0, value_of(store->getValueOperand()));
      copy->setOperand(1, builder.CreatePtrAdd(value_of(store->getPointerOperand()), offset));
      copy->insertBefore(builder.GetInsertPoint());
    }
  }

  void create_body(llvm::IRBuilder<>& builder, unsigned count, Instruction& before) {
    create_barrier(*builder.GetInsertPoint());
    for (const auto& [variable, tile] : tiles_) {
      for (unsigned turn = 0; turn < count; ++turn) {
        if (tile.deal) {
          Deal::Turn dealt(*tile.deal, turn, before, builder);
          fill(builder, tile, dealt.iteration(), [&](Value* value) { return dealt.value_of(value); });
        } else {
          fill(builder, tile, builder.getInt32(turn),
               [&](Value* value) { return in_iteration(builder, turn, value); });
        }
      }
    }
    create_barrier(*builder.GetInsertPoint());
    for (unsigned iteration = 0; iteration < count; ++iteration) {
      for (Instruction& instruction : body_) {
        if (!instruction.getType()->isVoidTy()) in_iteration(builder, iteration, &instruction);
      }
    }
  }

  llvm::Loop& loop_;
  BasicBlock& body_;
  AddressAnalysis& addresses_;
  Footprints footprints_;
  const llvm::SCEV* back_edges_ = nullptr;
  llvm::MapVector<llvm::GlobalVariable*, Tile> tiles_;
  llvm::SmallPtrSet<const Value*, 32> from_buffers_;
  /// For each merged iteration, and the one behind them.
  std::vector<llvm::DenseMap<const Value*, Value*>> values_;
};

}  // namespace

void merge_iterations(llvm::Function& function, const TileFacts& facts, bool lanes_in_one_row,
                      const Budget& budget, PassRunner& passes) {
  if (!GroupFlow(function).is_plain()) return;
  // Of a loop's versions for the inside and the edges of a matrix, the shortest runs most.
  std::multimap<std::size_t, BasicBlock*> bodies;
  for (BasicBlock& block : function) {
    if (llvm::is_contained(llvm::successors(&block), &block) && has_product(block) &&
        llvm::any_of(block, is_threadgroup_barrier)) {
      bodies.emplace(block.size(), &block);
    }
  }
  for (const auto& [size, body] : bodies) {
    AddressAnalysis addresses(function, lanes_in_one_row);
    LoopAnalyses& analyses = addresses.loops();
    llvm::Loop& loop = *analyses.loops.getLoopFor(body);
    if (loop.getNumBlocks() > 1 || !loop.getExitBlock() ||
        llvm::hasUnrollTransformation(&loop) == llvm::TM_SuppressedByUser)
      continue;
    TileLoop tile_loop(loop, addresses, facts);
    if (const unsigned count = tile_loop.plan(budget); count > 1) {
      tile_loop.merge(count);
      canonicalize_control_flow(function, passes);
    }
  }
}

}  // namespace galvan::ir::tiling
