#include "ir/tiling/deal.h"

#include <llvm/Analysis/ValueTracking.h>

#include <bit>
#include <map>

#include "ir/primitives.h"
#include "ir/transforms/simple_accesses.h"

namespace galvan::ir::tiling {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::uint64_t line_bytes = 128;
/// A wrong guess at a step costs only time, so indices are taken not to wrap.
constexpr unsigned index_bits = 32;

bool counts_lanes(const Instruction& instruction) {
  const auto primitive = primitive_of(instruction);
  return primitive == Primitive::lane || primitive == Primitive::thread_index ||
         (primitive == Primitive::thread_in_group &&
          constant_argument(llvm::cast<llvm::CallBase>(instruction), 0) == 0);
}

Value* advance(llvm::IRBuilder<>& builder, Value* value, Value* distance) {
  if (value->getType()->isPointerTy()) return builder.CreatePtrAdd(value, distance);
  return builder.CreateAdd(value, builder.CreateSExtOrTrunc(distance, value->getType()));
}

}  // namespace

std::optional<Deal> Deal::find(llvm::ArrayRef<llvm::StoreInst*> stores, const llvm::Loop& loop,
                               unsigned iterations, AddressAnalysis& addresses, const Budget& budget) {
  Deal deal(loop, iterations);
  for (llvm::StoreInst* store : stores) {
    if (!deal.add(*store->getValueOperand(), addresses) || !deal.add(*store->getPointerOperand(), addresses))
      return std::nullopt;
  }
  // The step with most bytes behind it is taken for a row's length, and the low lanes for those that share
  // it.
  std::map<std::uint64_t, std::uint64_t> bytes_by_step;
  for (Instruction* instruction : deal.slice_) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction);
    if (const std::uint64_t step =
            load ? deal.step_of(addresses.form(*load->getPointerOperand(), index_bits)) : 0)
      bytes_by_step[step] += access_size(*load);
  }
  if (bytes_by_step.empty()) return std::nullopt;
  const auto [step, bytes] =
      *std::ranges::max_element(bytes_by_step, {}, [](auto each) { return each.second; });
  if (!std::has_single_bit(step) || step < bytes) return std::nullopt;
  deal.row_bytes_ = step;
  for (const unsigned bit : budget.lane_bits) {
    const std::uint64_t dealt = 1U << deal.bits_.size();
    if (dealt < iterations && step < line_bytes / dealt && bytes << bit >= step) deal.bits_.push_back(bit);
  }
  return deal.bits_.empty() ? std::nullopt : std::optional(std::move(deal));
}

std::uint64_t Deal::step_of(const LinearForm& address) const {
  std::uint64_t step = inductions_.lookup(address.root).step;
  for (const auto& [value, factor] : address.terms) step += factor * inductions_.lookup(value).step;
  return step;
}

bool Deal::add(Value& value, AddressAnalysis& addresses) {
  auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction) return true;
  const bool is_inside = instruction->getParent() == body_;
  if ((!is_inside && addresses.is_uniform(value)) || !slice_.insert(instruction)) return true;
  if (is_convergent_call(value)) return false;
  // Where lanes lie in one row, each position is uniform, or the lane's number plus a multiple of 32.
  if (counts_lanes(*instruction) || primitive_of(value) == Primitive::thread_in_group)
    return !addresses.shape(value).is_varying;
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
    if (!is_inside || !value.getType()->isIntOrPtrTy()) return false;
    const unsigned width = width_of(value, phi->getDataLayout());
    const auto step =
        width <= 64 ? addresses.distance(value, *phi->getIncomingValueForBlock(body_), width) : std::nullopt;
    Value* start = phi->getIncomingValue(phi->getIncomingBlock(0) == body_ ? 1 : 0);
    if (!step) return false;
    Induction induction{.start = start, .step = *step};
    if (value.getType()->isPointerTy()) {
      induction.shared = addresses.form(*start, width);
      for (const LinearForm::Term& term : std::exchange(induction.shared.terms, {}))
        (addresses.is_uniform(*term.value) ? induction.shared.terms : induction.own).push_back(term);
    }
    inductions_[phi] = induction;
    return add(*start, addresses) && (!induction.shared.root || add(*induction.shared.root, addresses)) &&
           llvm::all_of(induction.own,
                        [&](const LinearForm::Term& term) { return add(*term.value, addresses); });
  }
  return (is_inside ||
          (!instruction->mayReadFromMemory() && llvm::isSafeToSpeculativelyExecute(instruction))) &&
         llvm::all_of(instruction->operand_values(),
                      [&](Value* operand) { return add(*operand, addresses); });
}

Deal::Turn::Turn(const Deal& deal, unsigned turn, Instruction& before, llvm::IRBuilder<>& body)
    : deal_(deal),
      before_(&before),
      body_(body),
      iteration_(before_.getInt32(turn >> deal.bits_.size() << deal.bits_.size())) {
  Value* lane = before_.CreateCall(declare(*before.getModule(), Primitive::lane));
  for (const auto& [index, bit] : llvm::enumerate(deal.bits_)) {
    swapped_bits_ |= 1U << bit;
    lane_bits_ |= (turn >> index & 1) << bit;
    iteration_ = before_.CreateOr(
        before_.CreateShl(before_.CreateAnd(before_.CreateLShr(lane, bit), 1), index), iteration_);
  }
}

Value* Deal::Turn::value_of(Value* original) {
  auto* instruction = llvm::dyn_cast<Instruction>(original);
  if (!instruction || !deal_.slice_.contains(instruction)) return original;
  if (Value* known = values_.lookup(original)) return known;
  Value* value = create(*instruction);
  return values_[original] = value;
}

Value* Deal::Turn::create(Instruction& original) {
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&original)) return create_induction(*phi);
  Instruction* copy = original.clone();
  for (llvm::Use& operand : copy->operands()) operand.set(value_of(operand));
  llvm::IRBuilder<>& builder = original.getParent() == deal_.body_ ? body_ : before_;
  copy->insertInto(builder.GetInsertBlock(), builder.GetInsertPoint());
  return counts_lanes(original)
             ? builder.CreateOr(builder.CreateAnd(copy, builder.getInt32(~swapped_bits_)), lane_bits_)
             : copy;
}

Value* Deal::Turn::sum_of(llvm::ArrayRef<LinearForm::Term> terms, Value* sum) {
  for (const auto& [value, factor] : terms) {
    Value* wide = before_.CreateSExtOrTrunc(value_of(value), sum->getType());
    sum = before_.CreateAdd(before_.CreateMul(wide, before_.getInt64(factor)), sum);
  }
  return sum;
}

// The tiles of fused groups have the same offsets for their lanes. So only the rest of a pointer moves, which
// takes no register in each lane.
Value* Deal::Turn::create_induction(llvm::PHINode& phi) {
  const auto& [start, shared, own, step] = deal_.inductions_.at(&phi);
  Value* skipped =
      before_.CreateMul(before_.CreateZExt(iteration_, before_.getInt64Ty()), before_.getInt64(step));
  const bool is_split = shared.root && shared.root->getType() == phi.getType();
  Value* first = is_split ? advance(before_, value_of(shared.root),
                                    sum_of(shared.terms, before_.getInt64(shared.constant)))
                          : advance(before_, value_of(start), skipped);
  llvm::BasicBlock* block = body_.GetInsertBlock();
  llvm::PHINode* moving = llvm::PHINode::Create(phi.getType(), 2, "", block->begin());
  moving->addIncoming(first, before_.GetInsertBlock());
  moving->addIncoming(
      advance(body_, moving, body_.getInt64(static_cast<std::uint64_t>(step) * deal_.iterations_)), block);
  return is_split ? advance(body_, moving, sum_of(own, skipped)) : moving;
}

}  // namespace galvan::ir::tiling
