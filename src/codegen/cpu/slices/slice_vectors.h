#pragma once

#include <llvm/ADT/DenseMap.h>

#include "codegen/cpu/processor.h"

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace galvan::cpu {

/// For an instruction that works on a slice, how far into the whole vector that starts, in 32nds.
using SliceStarts = llvm::DenseMap<const llvm::Instruction*, unsigned>;

/// Cuts each operation on vectors of several registers into one for each register, which stand where it
/// stood. Those whose elements do not keep to themselves, such as reductions and gathers, stay whole.
SliceStarts slice_vectors(llvm::Function& function, const VectorUnit& unit);

}  // namespace galvan::cpu
