#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// Starts the kernel with what `launch_control` of abi/ptx.h asks for. No later pass may move an access in
/// front of that. It takes sm_90.
void control_launch(llvm::Function& function);

}  // namespace galvan::ptx
