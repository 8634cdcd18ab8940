#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <map>
#include <optional>

namespace galvan::ir::tiling {

/// A number for each thread: a constant, and so much for each bit of the thread's index. Other passes can see
/// through such a sum how the lanes lie.
struct BitSum {
  using Weights = llvm::SmallVector<std::int64_t, 10>;

  std::int64_t constant = 0;
  Weights weights;

  /// None if the numbers are no such sum.
  static std::optional<BitSum> of(llvm::ArrayRef<std::int64_t> numbers);
};

/// Works out each sum once, as the function starts.
class BitSumBuilder {
 public:
  explicit BitSumBuilder(llvm::Function& function);

  /// In 32 bits, and without the constant.
  llvm::Value* varying_part(const BitSum& sum);
  llvm::Value* advance(llvm::IRBuilder<>& builder, llvm::Value* pointer, const BitSum& sum);

 private:
  llvm::IRBuilder<> start_;
  std::map<BitSum::Weights, llvm::Value*> sums_;
};

}  // namespace galvan::ir::tiling
