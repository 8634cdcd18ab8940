#include "ir/tiling/bit_sums.h"

#include <bit>

#include "ir/matrix/layout.h"
#include "ir/primitives.h"

namespace galvan::ir::tiling {

using llvm::Value;

std::optional<BitSum> BitSum::of(llvm::ArrayRef<std::int64_t> numbers) {
  BitSum sum{numbers[0]};
  for (std::size_t thread = 1; thread < numbers.size(); ++thread) {
    const std::size_t top = std::bit_floor(thread);
    if (top == thread) sum.weights.push_back(numbers[thread] - sum.constant);
    if (numbers[thread] != numbers[thread - top] + sum.weights.back()) return std::nullopt;
  }
  return sum;
}

BitSumBuilder::BitSumBuilder(llvm::Function& function)
    : start_(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {}

Value* BitSumBuilder::varying_part(const BitSum& sum) {
  Value*& total = sums_[sum.weights];
  if (total) return total;
  total = start_.getInt32(0);
  for (const auto& [bit, weight] : llvm::enumerate(sum.weights)) {
    if (weight == 0) continue;
    const bool is_of_lane = bit < matrix::lane_bit_count;
    Value* index = start_.CreateCall(declare(*start_.GetInsertBlock()->getModule(),
                                             is_of_lane ? Primitive::lane : Primitive::simdgroup_index));
    Value* own =
        start_.CreateAnd(start_.CreateLShr(index, is_of_lane ? bit : bit - matrix::lane_bit_count), 1);
    total = start_.CreateAdd(start_.CreateMul(own, start_.getInt32(weight)), total);
  }
  return total;
}

Value* BitSumBuilder::advance(llvm::IRBuilder<>& builder, Value* pointer, const BitSum& sum) {
  pointer = builder.CreatePtrAdd(pointer, builder.CreateSExt(varying_part(sum), builder.getInt64Ty()));
  return builder.CreatePtrAdd(pointer, builder.getInt64(sum.constant));
}

}  // namespace galvan::ir::tiling
