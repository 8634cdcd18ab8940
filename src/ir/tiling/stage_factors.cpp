#include "ir/tiling/stage_factors.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

#include <set>

#include "ir/analysis/used_primitives.h"
#include "ir/matrix/lower.h"
#include "ir/matrix/unfold.h"
#include "ir/primitives.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/loop_demand.h"
#include "ir/tiling/origins.h"
#include "ir/tiling/polynomials.h"
#include "ir/tiling/staging_plan.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

using llvm::Instruction;
using llvm::Value;
using matrix::Fragment;
using Product = Polynomial::Product;

/// Of each thread in an iteration. More cannot wait in registers.
constexpr std::int64_t most_bytes = 256;

/// The tiles that a loop takes from one buffer, with one type.
struct Factor {
  std::vector<Fragment> tiles;
  std::vector<std::vector<std::array<Origin, matrix::fragment_size>>> origins;
};

/// What the addresses of a factor's loads have in common, and the one product of which they have more or
/// less.
struct Frame {
  Polynomial common;
  Product row_length;
};

class Stager {
 public:
  Stager(const llvm::Loop& loop, const GroupFlow& flow, const TileFacts& facts)
      : loop_(loop),
        body_(*loop.getHeader()),
        threads_(facts.threads()),
        values_(body_.getDataLayout(), facts),
        polynomials_(loop, flow, values_, threads_),
        sums_(*body_.getParent()) {}

  void run(const Budget& budget) {
    for (Instruction& instruction : body_) {
      if (auto* product = llvm::dyn_cast<matrix::Product>(&instruction)) {
        for (Value* operand : {product->a(), product->b()}) add_tiles(*operand);
      }
    }
    std::int64_t room = most_bytes * threads_;
    for (const auto& [key, factor] : factors_) {
      const auto frame = frame_of(factor);
      const auto plan =
          frame ? StagingPlan::of(places_of(factor, *frame), key.second->getScalarSizeInBits() / 8)
                : std::nullopt;
      if (!frame || !plan || plan->size > std::min<std::int64_t>(room, max_threadgroup_bytes) ||
          threadgroup_bytes(*body_.getModule()) + plan->size > budget.threadgroup_bytes) {
        continue;
      }
      room -= plan->size;
      stage(factor, *frame, *plan);
    }
    if (!staged_.empty()) replace_operands();
  }

 private:
  const std::optional<Polynomial>& address_of(llvm::LoadInst& load) {
    const auto [known, is_new] = addresses_.try_emplace(&load);
    if (is_new && load.isSimple() && accesses_of(load).front().is_in_buffer())
      known->second = polynomials_.of(*load.getPointerOperand());
    return known->second;
  }

  /// None unless all its bytes come in order from one aligned load, whose address is known.
  std::optional<Origin> origin_of(Value& element, unsigned thread) {
    const auto origin = Origin::of(element, 0, thread, body_, values_);
    if (!origin || !origin->load || !address_of(*origin->load)) return std::nullopt;
    if (llvm::commonAlignment(origin->load->getAlign(), origin->byte) <
        element.getType()->getScalarSizeInBits() / 8)
      return std::nullopt;
    if (element.getType()->is16bitFPTy()) return origin;
    const auto rest = Origin::of(element, 2, thread, body_, values_);
    return rest && rest->load == origin->load && rest->thread == origin->thread &&
                   rest->byte == origin->byte + 2
               ? origin
               : std::nullopt;
  }

  void add_tiles(Value& operand) {
    const matrix::Elements elements = matrix::inserted_elements(operand);
    for (std::size_t first = 0; first < elements.size(); first += matrix::fragment_size) {
      if (const Fragment tile{elements[first], elements[first + 1]}; seen_.insert(tile).second)
        add_tile(tile);
    }
  }

  void add_tile(const Fragment& tile) {
    std::vector<std::array<Origin, matrix::fragment_size>> origins(threads_);
    llvm::SmallPtrSet<Value*, 2> roots;
    for (auto [thread, pair] : llvm::enumerate(origins)) {
      for (auto [element, origin] : llvm::zip(tile, pair)) {
        const auto found = origin_of(*element, thread);
        if (!found) return;
        origin = *found;
        roots.insert(address_of(*origin.load)->root);
      }
    }
    if (roots.size() != 1) return;
    Factor& factor = factors_[{*roots.begin(), tile[0]->getType()}];
    factor.tiles.push_back(tile);
    factor.origins.push_back(std::move(origins));
  }

  static std::int32_t factor_in(const Polynomial& address, const Product& product, unsigned thread) {
    const auto found = address.terms.find(product);
    return found == address.terms.end() ? 0 : static_cast<std::int32_t>(found->second[thread]);
  }

  std::optional<Frame> frame_of(const Factor& factor) {
    llvm::SmallPtrSet<llvm::LoadInst*, 32> loads;
    for (const auto& origins : factor.origins) {
      for (const auto& pair : origins) loads.insert_range(llvm::map_range(pair, std::mem_fn(&Origin::load)));
    }
    Frame frame{*address_of(*factor.origins[0][0][0].load)};
    std::set<Product> differing;
    for (llvm::LoadInst* load : loads) {
      const Polynomial& address = *address_of(*load);
      for (const auto& [product, factors] : llvm::concat<const std::pair<const Product, Polynomial::Factors>>(
               address.terms, frame.common.terms)) {
        if (!llvm::all_equal(factors) ||
            factor_in(address, product, 0) != factor_in(frame.common, product, 0))
          differing.insert(product);
      }
    }
    differing.erase(Product());
    if (differing.size() > 1) return std::nullopt;
    if (!differing.empty()) frame.row_length = *differing.begin();
    frame.common.terms.erase(frame.row_length);
    frame.common.terms.erase(Product());
    return frame;
  }

  std::vector<TilePlaces> places_of(const Factor& factor, const Frame& frame) {
    std::vector<TilePlaces> tiles;
    for (const auto& origins : factor.origins) {
      for (auto [places, pair] : llvm::zip(tiles.emplace_back(threads_), origins)) {
        for (auto [place, origin] : llvm::zip(places, pair)) {
          const Polynomial& address = *address_of(*origin.load);
          place = {frame.row_length.empty() ? 0 : factor_in(address, frame.row_length, origin.thread),
                   factor_in(address, {}, origin.thread) + origin.byte};
        }
      }
    }
    return tiles;
  }

  Value* multiple_of(llvm::IRBuilder<>& builder, const Product& product, Value* factor) {
    for (const unsigned atom : product) {
      Value* value = atom == 0 ? iteration() : polynomials_.atoms[atom];
      factor = builder.CreateMul(builder.CreateSExtOrTrunc(value, builder.getInt32Ty()), factor);
    }
    return factor;
  }

  Value* iteration() {
    if (iteration_) return iteration_;
    llvm::IRBuilder<> builder(&body_.front());
    iteration_ = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.SetInsertPoint(body_.getTerminator());
    iteration_->addIncoming(builder.getInt32(0), loop_.getLoopPreheader());
    iteration_->addIncoming(builder.CreateAdd(iteration_, builder.getInt32(1)), &body_);
    return iteration_;
  }

  void stage(const Factor& factor, const Frame& frame, const StagingPlan& plan) {
    if (!filled_) {
      Instruction& first = *body_.getFirstInsertionPt();
      create_barrier(first);
      create_barrier(first);
      filled_ = first.getPrevNode();
    }
    llvm::IRBuilder<> builder(filled_);
    builder.SetCurrentDebugLocation(factor.origins[0][0][0].load->getDebugLoc());
    const auto number = [&](const BitSum& sum) {
      return builder.CreateAdd(sums_.varying_part(sum), builder.getInt32(sum.constant));
    };
    Value* common = builder.getInt32(0);
    for (const auto& [product, factors] : frame.common.terms)
      common = builder.CreateAdd(multiple_of(builder, product, builder.getInt32(factors[0])), common);

    llvm::Type* type = factor.tiles[0][0]->getType();
    const llvm::Align alignment(type->getScalarSizeInBits() / 8);
    llvm::GlobalVariable& variable =
        create_variable(*body_.getModule(), frame.common.root->getName(), plan.size);
    for (const StagingPlan::Copy& copy : plan.copies) {
      Value* own =
          builder.CreateAdd(multiple_of(builder, frame.row_length, number(copy.rows)), number(copy.bytes));
      Value* from = builder.CreatePtrAdd(
          frame.common.root, builder.CreateSExt(builder.CreateAdd(common, own), builder.getInt64Ty()));
      llvm::SmallVector<Value*> piece;
      for (std::size_t element = 0; element < copy.slots.size(); ++element)
        piece.push_back(
            builder.CreateAlignedLoad(type, builder.CreateConstGEP1_64(type, from, element), alignment));
      for (const auto& [element, slot] : llvm::zip(piece, copy.slots))
        builder.CreateAlignedStore(element, sums_.advance(builder, &variable, slot), alignment);
    }
    for (const auto& [tile, slots] : llvm::zip(factor.tiles, plan.slots)) staged_[tile] = {&variable, slots};
  }

  /// Each tile is read in front of the first product that needs it.
  void replace_operands() {
    std::map<Fragment, Fragment> read;
    for (Instruction& instruction : body_) {
      auto* product = llvm::dyn_cast<matrix::Product>(&instruction);
      for (unsigned side = 0; product && side < 2; ++side) {
        llvm::IRBuilder<> builder(product);
        Value& operand = *product->getArgOperand(side);
        matrix::Elements elements = matrix::inserted_elements(operand);
        for (auto* pair = elements.begin(); pair != elements.end(); pair += matrix::fragment_size) {
          const auto staged = staged_.find({pair[0], pair[1]});
          if (staged == staged_.end()) continue;
          const auto& [variable, slots] = staged->second;
          const auto [tile, is_new] = read.try_emplace(staged->first);
          for (auto [element, slot] : llvm::zip(tile->second, slots)) {
            if (is_new)
              element = builder.CreateLoad(pair[0]->getType(), sums_.advance(builder, variable, slot));
          }
          llvm::copy(tile->second, pair);
        }
        product->setArgOperand(side, matrix::from_elements(builder, *matrix::Type::of(operand), elements));
      }
    }
    // LLVM keeps a shuffle that nothing uses.
    for (Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(body_))) {
      if (llvm::isInstructionTriviallyDead(&instruction) ||
          (instruction.use_empty() && primitive_of(instruction) == Primitive::shuffle))
        instruction.eraseFromParent();
    }
  }

  const llvm::Loop& loop_;
  llvm::BasicBlock& body_;
  unsigned threads_;
  ThreadValues values_;
  Polynomials polynomials_;
  BitSumBuilder sums_;
  std::map<const llvm::LoadInst*, std::optional<Polynomial>> addresses_;
  std::set<Fragment> seen_;
  llvm::MapVector<std::pair<Value*, llvm::Type*>, Factor> factors_;
  std::map<Fragment, std::pair<llvm::GlobalVariable*, std::array<BitSum, matrix::fragment_size>>> staged_;
  /// The barrier behind the copies.
  Instruction* filled_ = nullptr;
  llvm::PHINode* iteration_ = nullptr;
};

bool may_write_buffer(Instruction& instruction) {
  return llvm::any_of(accesses_of(instruction),
                      [](const Access& access) { return access.writes && access.may_be_in_buffer(); });
}

}  // namespace

void stage_factors(llvm::Function& function, const TileFacts& facts, const Budget& budget) {
  matrix::unfold_conversions(function);
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock& body = *loop->getHeader();
    if (loop->getNumBlocks() > 1 || !has_product(body) || llvm::any_of(body, may_write_buffer)) continue;
    if (LoopDemand::of(*loop).temporaries != 0) continue;
    if (const GroupFlow flow(function); flow.is_plain() && flow.is_run_by_all(body))
      Stager(*loop, flow, facts).run(budget);
  }
}

}  // namespace galvan::ir::tiling
