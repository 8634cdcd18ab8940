#pragma once

#include "codegen/wgsl/memories.h"

namespace galvan::wgsl {

/// Merges neighbouring loads and stores, leaves on each the alignment that is certain, and chooses each
/// memory's element: atomic if threads may write parts of one word, otherwise as wide as its stores allow.
void shape_accesses(ir::Kernel& kernel, Memories& memories);

}  // namespace galvan::wgsl
