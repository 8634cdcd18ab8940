#pragma once

#include "ir/kernel.h"
#include "model/launch.h"

namespace galvan::ir::tiling {

/// Makes constants of the group's sizes, gives the threads' positions their ranges, and turns threadgroup
/// parameters into variables of the launch's sizes.
void specialize_groups(Kernel& kernel, const TileFacts& facts);

}  // namespace galvan::ir::tiling
