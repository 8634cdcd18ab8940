#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "ir/analysis/root_mirror.h"

namespace llvm {
class CallBase;
}  // namespace llvm

namespace galvan::ir {

struct Address;
struct Kernel;
struct LoopAnalyses;

/// The memory that the root of a split address points into. Both values have 64 bits.
struct Bounds {
  /// How far the root lies behind the memory's start. For reads it is 0 unless the root's origin is unknown.
  llvm::Value* position = nullptr;
  llvm::Value* size = nullptr;
};

/// Works out bounds in the kernel's own code. That takes calls, which a back end lowers:
///
/// - `i64 galvan.argument_size(i32 parameter)` and `galvan.argument_before` give the bytes that are bound
///   behind and before its address.
/// - `{i64, i64} galvan.range_around(ptr, i32 writes)` gives the bounds of a pointer of unknown origin.
///   It may give zeros, so an access outside these bounds still has to be judged by its address.
class MemoryBounds {
 public:
  /// A back end's own size for some parameters and variables.
  using SizeOverride = std::function<std::optional<std::uint64_t>(const llvm::Value& object)>;

  MemoryBounds(const Kernel& kernel, bool for_writes, SizeOverride size_override = {});
  ~MemoryBounds();

  Bounds of(llvm::Value& root);
  /// Whether so many bytes at `address` are within its root's bounds in every launch.
  bool always_holds(const Address& address, std::uint64_t bytes);

 private:
  std::optional<std::uint64_t> fixed_size(const llvm::Value& object) const;
  llvm::Value* measure(llvm::Value& object, unsigned member);

  const Kernel& kernel_;
  bool for_writes_;
  SizeOverride size_override_;
  RootMirror positions_;
  RootMirror sizes_;
  llvm::DenseMap<const llvm::Value*, llvm::Instruction*> ranges_;
  std::unique_ptr<LoopAnalyses> analyses_;
};

/// Neither a parameter nor a variable: a pointer that was loaded, or made from a number.
bool has_unknown_origin(const llvm::Value& object);

struct ArgumentBound {
  unsigned parameter;
  bool is_size;
};

/// If `value` calls `galvan.argument_size` or `galvan.argument_before`.
std::optional<ArgumentBound> as_argument_bound(const llvm::Value& value);
bool is_range_lookup(const llvm::Value& value);

}  // namespace galvan::ir
