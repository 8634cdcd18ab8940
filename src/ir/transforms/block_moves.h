#pragma once

namespace llvm {
class Function;
class MemIntrinsic;
class Module;
}  // namespace llvm

/// Turns memcpy, memmove and memset calls into loads and stores of integers of at most 4 bytes, which other
/// passes can see. More alignment than that is never taken on trust: Apple's GPUs do not ask for it.
namespace galvan::ir {

/// Apple's GPUs allow a vector that is aligned only for its elements. So a copy that may be of one in a
/// buffer claims no more than a quarter of its length. This runs before LLVM makes such copies accesses of
/// integers.
void trust_only_elements_in_copies(llvm::Module& module);

/// A long one, or one of run-time length, becomes a loop.
void expand_block_move(llvm::MemIntrinsic& call);
void expand_block_moves(llvm::Function& function);

/// Leaves the calls that would need a loop, for a back end whose target does those better.
void expand_short_block_moves(llvm::Function& function);

}  // namespace galvan::ir
