#pragma once

#include <span>

#include "codegen/gpu/hardware.h"
#include "codegen/gpu/member_masks.h"

namespace galvan::gpu {

/// Lowers barriers, shuffles, ballots and reductions. Matrix products are left for later.
void lower_convergent_calls(std::span<const MaskedCall> calls, const Hardware& hardware);

}  // namespace galvan::gpu
