#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// A loop that only reads waits for memory once in each iteration. This unrolls it, and starts the loads of
/// all its copies first, so that more bytes are on their way. The loop must be one block, whose SIMD
/// functions are for all lanes, and be in LCSSA form.
void unroll_streams(llvm::Function& function);

/// The assembler moves no load across a SIMD function, so code that takes turns at the two waits for memory
/// each time. This moves a block's loads up in batches, past all that cannot change what they read.
void batch_loads(llvm::Function& function);

}  // namespace galvan::ptx
