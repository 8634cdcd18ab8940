#include "codegen/ptx/integer_sums.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <cmath>

namespace galvan::ptx {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

constexpr int integer_bits = 24;
constexpr int least_exponent = -149;
constexpr int half_exponent = 100;
/// Of the power of two that a half may have been multiplied by.
constexpr int least_shift = -24;
constexpr int most_shift = 8;

/// `half * 2^shift * integer + addend`, with one rounding.
struct Term {
  /// Widened to float.
  Value* half = nullptr;
  int shift = 0;
  Value* integer = nullptr;
  /// Null for none.
  Value* addend = nullptr;

  static std::optional<Term> of(Instruction& instruction) {
    Term term;
    if (!match(&instruction, m_FMul(m_Value(), m_Value())) &&
        !match(&instruction, m_Intrinsic<llvm::Intrinsic::fma>(m_Value(), m_Value(), m_Value(term.addend)))) {
      return std::nullopt;
    }
    const unsigned side = match(instruction.getOperand(0), m_UIToFP(m_Value())) ? 0 : 1;
    if (!match(instruction.getOperand(side), m_UIToFP(m_Value(term.integer))) ||
        llvm::computeKnownBits(term.integer, instruction.getDataLayout()).countMaxActiveBits() >
            integer_bits) {
      return std::nullopt;
    }
    term.half = instruction.getOperand(1 - side);
    const llvm::APFloat* factor = nullptr;
    if (Value* plain = nullptr; match(term.half, m_FMul(m_Value(plain), m_APFloat(factor)))) {
      term.half = plain;
      term.shift = factor->getExactLog2();
    }
    Value* narrow = nullptr;
    const bool is_half = match(term.half, m_FPExt(m_Value(narrow))) && narrow->getType()->isHalfTy();
    return is_half && least_shift <= term.shift && term.shift <= most_shift ? std::optional(term)
                                                                            : std::nullopt;
  }
};

class BlockScaler {
 public:
  explicit BlockScaler(llvm::BasicBlock& block) {
    for (Instruction& instruction : block) {
      if (!instruction.getType()->isFloatTy()) continue;
      if (const auto term = Term::of(instruction); term && (!term->addend || can_scale(term->addend))) {
        sums_.insert(&instruction);
        halves_[{term->half, term->shift}] = nullptr;
        ++terms_;
      } else if (instruction.getOpcode() == Instruction::FAdd && can_scale(instruction.getOperand(0)) &&
                 can_scale(instruction.getOperand(1))) {
        sums_.insert(&instruction);
      }
    }
  }

  /// Each half and each whole sum takes a multiplication.
  bool pays() const {
    const auto is_whole = [&](Value* sum) {
      return llvm::any_of(sum->users(), [&](Value* user) { return !sums_.contains(user); });
    };
    return terms_ > 0 && terms_ >= 2 * (halves_.size() + llvm::count_if(sums_, is_whole));
  }

  void scale() {
    llvm::DenseMap<Value*, Value*> scaled;
    const auto scaled_or_zero = [&](Value* sum) { return scaled.lookup_or(sum, sum); };
    for (Value* each : sums_) {
      auto* sum = llvm::cast<Instruction>(each);
      llvm::IRBuilder<> builder(sum);
      const auto term = Term::of(*sum);
      if (!term) {
        Value* own =
            builder.CreateFAdd(scaled_or_zero(sum->getOperand(0)), scaled_or_zero(sum->getOperand(1)));
        scaled[sum] = own;
        continue;
      }
      Value*& half = halves_[{term->half, term->shift}];
      if (!half) half = times_power(builder, term->half, half_exponent + term->shift);
      Value* tiny = builder.CreateBitCast(builder.CreateZExtOrTrunc(term->integer, builder.getInt32Ty()),
                                          sum->getType());
      Value* own = term->addend ? builder.CreateFMA(half, tiny, scaled_or_zero(term->addend))
                                : builder.CreateFMul(half, tiny);
      scaled[sum] = own;
    }
    // Fast maths must not fold the way back into another constant, which might overflow.
    for (Value* each : llvm::reverse(sums_)) {
      auto* sum = llvm::cast<Instruction>(each);
      llvm::IRBuilder<> builder(sum);
      if (!sum->use_empty())
        sum->replaceAllUsesWith(builder.CreateArithmeticFence(
            times_power(builder, scaled[sum], -least_exponent - half_exponent), sum->getType()));
      sum->eraseFromParent();
    }
  }

 private:
  static Value* times_power(llvm::IRBuilder<>& builder, Value* value, int exponent) {
    return builder.CreateFMul(value, llvm::ConstantFP::get(value->getType(), std::ldexp(1.0, exponent)));
  }

  bool can_scale(Value* value) const { return sums_.contains(value) || match(value, m_AnyZeroFP()); }

  llvm::SetVector<Value*> sums_;
  llvm::DenseMap<std::pair<Value*, int>, Value*> halves_;
  std::size_t terms_ = 0;
};

}  // namespace

void scale_integer_sums(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    if (BlockScaler scaler(block); scaler.pays()) scaler.scale();
  }
}

}  // namespace galvan::ptx
