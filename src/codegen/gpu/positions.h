#pragma once

#include "codegen/gpu/hardware.h"
#include "model/launch.h"

namespace galvan::gpu {

/// Lowers the primitives for positions and sizes, and makes the threads that an edge group lacks return at
/// once. The function comes from bind_arguments.
void lower_positions(llvm::Function& function, const Hardware& hardware, const LaunchFacts& facts,
                     bool groups_are_one_row = false);

}  // namespace galvan::gpu
