#pragma once

#include "codegen/amdgpu/wave.h"
#include "ir/pass_runner.h"

namespace galvan::amdgpu {

/// Lets the two simdgroups of a wave wait at different threadgroup barriers, though the hardware counts whole
/// waves. The kernel becomes a loop around one barrier: in each round, each simdgroup runs from where it
/// stopped to its next barrier or to its end.
///
/// The barriers must be lowered, and each be run by all of a simdgroup's lanes that have work left.
void meet_at_single_barrier(llvm::Function& function, const Wave& wave, ir::PassRunner& passes);

}  // namespace galvan::amdgpu
