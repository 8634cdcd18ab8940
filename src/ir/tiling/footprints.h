#pragma once

#include <llvm/IR/GlobalVariable.h>

#include <vector>

#include "ir/analysis/loop_analyses.h"
#include "ir/tiling/accesses.h"
#include "ir/tiling/thread_values.h"

namespace galvan::ir::tiling {

/// The bytes of a threadgroup variable that a group's threads may touch with one access.
struct Footprint {
  /// Null if the access may lead to several.
  llvm::GlobalVariable* variable = nullptr;
  /// Those outside the variable are left out.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Each thread's offset, if that hangs on nothing but its position, and all lie inside. Otherwise empty.
  std::vector<std::int64_t> offsets;

  bool is_exact() const { return !offsets.empty(); }
};

/// Works out addresses for each thread in turn. Where that fails, it takes their range.
class Footprints {
 public:
  Footprints(LoopAnalyses& loops, const TileFacts& facts)
      : loops_(loops), values_(loops.evolution.getDataLayout(), facts) {}

  /// None if the access cannot lead into threadgroup memory.
  std::optional<Footprint> of(const Access& access);

 private:
  LoopAnalyses& loops_;
  ThreadValues values_;
};

}  // namespace galvan::ir::tiling
