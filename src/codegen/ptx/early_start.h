#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// Has the kernel first wait until the one before it in its stream is complete, as `starts_early` in
/// abi/ptx.h says, and then let the next one start. That hides the time that a launch takes on the GPU.
void wait_for_earlier_kernel(llvm::Function& function);

}  // namespace galvan::ptx
