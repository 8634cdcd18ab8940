#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

#include "codegen/cpu/memory/memory_order.h"
#include "codegen/cpu/processor.h"
#include "ir/analysis/address_analysis.h"

namespace galvan::cpu {

class ReadBounds;

struct Mask {
  /// A bit for each active lane.
  llvm::Value* bits = nullptr;
  /// Some lane is known to be missing.
  bool is_partial = false;
};

/// Builds the function that runs a whole simdgroup, and knows what each value of the thread's function became
/// there: a vector if it is varying, and otherwise its base. Inactive lanes of a vector may hold anything,
/// poison included.
class LaneBuilder : public llvm::IRBuilder<> {
 public:
  LaneBuilder(llvm::Function& function, ir::AddressAnalysis& addresses, const ReadBounds& read_bounds,
              VectorUnit unit);

  const VectorUnit& unit() const { return unit_; }
  ir::LaneShape shape(llvm::Value* original) const { return addresses_.shape(*original); }
  bool is_uniform(llvm::Value* original) const { return addresses_.is_uniform(*original); }
  ir::AddressAnalysis& addresses() const { return addresses_; }
  /// Of the offset of an access of `bytes`. A run-time stride is taken to be that of a dense array.
  ir::LanePattern access_pattern(llvm::Value& offset, unsigned bytes) const;
  /// Of a block of the thread's, as in shared_runs.h.
  bool is_crowded(const llvm::BasicBlock& block) const { return crowded_blocks_.contains(&block); }
  bool has_many_shuffles() const { return has_many_shuffles_; }
  const ReadBounds& read_bounds() const { return read_bounds_; }
  MemoryOrder& memory_order() { return memory_order_; }

  /// A vector of `type`; for a struct, an array or a matrix, one of vectors.
  static llvm::Type* wide(llvm::Type* type);

  void define(const llvm::Value& original, llvm::Value* value) { values_[&original] = value; }
  /// Of a value that is not varying.
  llvm::Value* base(llvm::Value* original);
  /// Of any value.
  llvm::Value* lanes(llvm::Value* original);

  /// The active lanes, a bit each. Code with any effect runs only when there is one.
  llvm::Value* mask() const { return mask_.bits; }
  void set_mask(Mask mask) { mask_ = mask; }
  llvm::Value* all_are_active() { return is_full(mask_); }
  llvm::Value* is_full(Mask mask) {
    return mask.is_partial ? getFalse() : CreateIsNull(CreateNot(mask.bits));
  }
  llvm::Value* to_lanes(llvm::Value* bits);
  /// Of a boolean that is at hand as bits, or is uniform. Otherwise null.
  llvm::Value* as_bits(llvm::Value* original);
  /// One lane's value, worked out in scalar code where that is short.
  llvm::Value* in_lane(llvm::Value* original, unsigned lane, unsigned depth = 0);
  /// Whether a vector of integers is as `pattern` says. It may be either if some lane is not active.
  llvm::Value* follows(llvm::Value* integers, const ir::LanePattern& pattern);
  /// The active lanes in which `condition`, a vector, is true.
  llvm::Value* active_where(llvm::Value* condition);
  /// `chosen` in the lanes that `bits` names, and `other` in the rest.
  llvm::Value* blend(llvm::Value* bits, llvm::Value* chosen, llvm::Value* other);

  /// The same vector, of whole words. LLVM will not merge the shuffles in front of it with those behind.
  llvm::Value* fence(llvm::Value* vector);

  llvm::AllocaInst* create_variable(llvm::Type* type);
  llvm::Value* create_table(llvm::Constant* contents);
  /// Stack memory for passing vectors to scalar code, which no value stays in past its own instruction.
  llvm::Value* scratch(unsigned index);

  void when(llvm::Value* condition, llvm::function_ref<void()> body);
  void unless(llvm::Value* likely_condition, llvm::function_ref<void()> rare);
  /// Each side gives the same number of values, and the result is those of the side that ran.
  using Side = llvm::function_ref<llvm::SmallVector<llvm::Value*, 4>()>;
  llvm::SmallVector<llvm::Value*, 4> choose(llvm::Value* likely_condition, Side usual, Side rare);
  llvm::Value* choose_one(llvm::Value* likely_condition, llvm::function_ref<llvm::Value*()> usual,
                          llvm::function_ref<llvm::Value*()> rare);
  /// Calls `body` in a loop with the number of each lane in `bits`, which is not zero.
  void for_each_lane(llvm::Value* bits, llvm::function_ref<void(llvm::Value* lane)> body);
  /// Runs scalar code for each active lane in turn, on that lane's operands. `body` returns the lane's result
  /// or null.
  llvm::Value* map_lanes(llvm::ArrayRef<llvm::Value*> originals,
                         llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)> body);

  llvm::BasicBlock* create_block(const llvm::Twine& name);

 private:
  llvm::Value* splat(llvm::Value* scalar);

  ir::AddressAnalysis& addresses_;
  bool guesses_strides_;
  bool has_many_shuffles_;
  llvm::DenseSet<const llvm::BasicBlock*> crowded_blocks_;
  const ReadBounds& read_bounds_;
  VectorUnit unit_;
  MemoryOrder memory_order_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> values_;
  Mask mask_;
  std::array<llvm::AllocaInst*, 4> scratch_{};
};

/// 0 for a scalar.
inline unsigned length_of(const llvm::Value* value) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return type ? type->getNumElements() : 0;
}

}  // namespace galvan::cpu
