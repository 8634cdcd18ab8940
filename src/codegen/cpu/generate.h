#pragma once

#include "ir/kernel.h"
#include "model/compiled_kernel.h"
#include "model/launch.h"

namespace galvan::cpu {

/// Machine code that runs a simdgroup at a time in vector registers. model/cpu_abi.h says how to call it.
CompiledKernel generate(ir::Kernel kernel, const Target& target, const LaunchFacts& facts, CodeFormat format);

}  // namespace galvan::cpu
