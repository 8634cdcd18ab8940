#pragma once

#include <llvm/IR/Operator.h>

#include <map>
#include <vector>

#include "model/launch.h"

namespace galvan::ir::tiling {

/// Works out, for each thread of a group in turn, the integers that hang on nothing but its position. A
/// pointer into a threadgroup variable counts as its offset.
class ThreadValues {
 public:
  /// Empty if they are unknown.
  using Values = std::vector<llvm::Constant*>;

  ThreadValues(const llvm::DataLayout& layout, const TileFacts& facts) : layout_(layout), facts_(facts) {}

  const Values& of(llvm::Value& value);
  /// Sign-extended.
  std::vector<std::int64_t> numbers_of(llvm::Value& value);
  /// For a phi, before anything that uses it is asked for.
  void assume(const llvm::Value& value, Values values) { known_[&value] = std::move(values); }

 private:
  Values evaluate(llvm::Value& value);
  Values positions(llvm::CallBase& call) const;
  Values offsets(llvm::GEPOperator& element);

  const llvm::DataLayout& layout_;
  const TileFacts& facts_;
  std::map<const llvm::Value*, Values> known_;
};

}  // namespace galvan::ir::tiling
