#pragma once

#include <llvm/ADT/DenseSet.h>

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace galvan::ptx {

/// Drops each barrier of a warp that orders nothing: between the last barrier of its group and the next, no
/// memory is written on one side of it and touched on the other. The assembler moves no load across one.
void drop_warp_barriers(llvm::Function& function);

/// The barriers of a warp that a load from device memory need not wait for, since nothing can have written
/// there since the last barrier of the group.
llvm::DenseSet<const llvm::Instruction*> warp_barriers_open_to_loads(llvm::Function& function);

}  // namespace galvan::ptx
