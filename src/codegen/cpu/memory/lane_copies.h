#pragma once

namespace llvm {
class Function;
class IRBuilderBase;
class Module;
class Value;
}  // namespace llvm

namespace galvan::cpu {

struct LaneCopy {
  bool is_store = false;
  /// Each lane has `words` of `bytes` each. The packed form has a vector for each word.
  unsigned words = 1;
  unsigned bytes = 0;
  /// 32 or 64.
  unsigned offset_bits = 0;
  /// Each lane's one word follows the last lane's, from `base` on.
  bool is_dense = false;
  /// For a load that may stray, 32 or 64: the width of two more parameters, `position` and `limit`. Unless
  /// `position + offsets[lane] < limit` for all active lanes, the driver does the reading.
  unsigned bound_bits = 0;
};

/// The way to memory when no vector instruction fits: `void (ptr packed, ptr base, ptr offsets, i32 mask)`
/// copies each active lane's bytes between `base + offsets[lane]` and its place in `packed`. A call keeps
/// kernels small, where LLVM would expand a masked access to a branch for each lane.
llvm::Function* lane_copy_function(llvm::Module& module, const LaneCopy& copy);

/// In such a function: each lane's offset, and the mask of the lanes that fail the test of `bound_bits`.
llvm::Value* load_offsets(llvm::IRBuilderBase& builder, const LaneCopy& copy);
llvm::Value* find_strays(llvm::IRBuilderBase& builder, const LaneCopy& copy, llvm::Value* offsets);

}  // namespace galvan::cpu
