#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// A long run of loads that is not aligned even for words, such as a quantised block of 18 bytes, takes a
/// request for each element. In a loop, this loads the aligned vectors around it instead, and shifts their
/// words into place. Each vector has a byte of the run, so none can fault. Alignment must be settled.
void load_windows(llvm::Function& function);

}  // namespace galvan::ptx
