#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>

namespace llvm {
class Loop;
class Value;
}  // namespace llvm

namespace galvan::ir::tiling {

/// What one iteration of a loop asks of a thread, in bytes.
struct LoopDemand {
  /// Floats that stay in registers throughout.
  std::uint64_t sums = 0;
  /// Sums that start in the loop and feed other products, with room for their parts.
  std::uint64_t temporaries = 0;
  /// From buffers into threadgroup memory.
  std::uint64_t staged = 0;
  /// All accesses, with those that cost more counted twice.
  std::uint64_t traffic = 0;

  /// `copies` says how many times a value counts.
  static LoopDemand of(const llvm::Loop& loop, llvm::function_ref<std::uint64_t(const llvm::Value&)> copies);
  static LoopDemand of(const llvm::Loop& loop) {
    return of(loop, [](const llvm::Value&) { return 1; });
  }
};

}  // namespace galvan::ir::tiling
