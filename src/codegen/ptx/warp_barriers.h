#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// Drops each barrier of a warp that orders nothing: between the last barrier of its group and the next, no
/// memory is written on one side of it and touched on the other. The assembler moves no load across one.
void drop_warp_barriers(llvm::Function& function);

}  // namespace galvan::ptx
