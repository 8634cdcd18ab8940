#pragma once

#include "codegen/cpu/slices/slice_vectors.h"

namespace galvan::cpu {

/// Puts off work on vectors until something needs it, and then does one slice after another. So a stretch of
/// code needs as many registers as one thread has values, and not several times that. Prefetches are spread
/// over the work that has been put off.
///
/// Work moves only along blocks that always run together, and a load never passes a write. It goes last,
/// since LLVM's code generator mostly keeps the order and its optimisations do not.
void order_slices(llvm::Function& function, const SliceStarts& starts);

}  // namespace galvan::cpu
