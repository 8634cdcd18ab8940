#pragma once

#include <llvm/IR/Instructions.h>

#include "ir/tiling/thread_values.h"

namespace galvan::ir::tiling {

/// The load, and the thread that makes it, from which a thread has some bits of a value.
struct Origin {
  /// Null if the bits are zeros.
  llvm::LoadInst* load = nullptr;
  unsigned thread = 0;
  /// Into what was loaded.
  std::int64_t byte = 0;

  /// Follows the two bytes at `byte` of a value back through its block: through casts, shifts and masks, and
  /// through shuffles and choices that hang on nothing but the position. All threads must run the block.
  static std::optional<Origin> of(llvm::Value& value, std::int64_t byte, unsigned thread,
                                  const llvm::BasicBlock& block, ThreadValues& values);
};

}  // namespace galvan::ir::tiling
