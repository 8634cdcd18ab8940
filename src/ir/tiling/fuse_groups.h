#pragma once

#include "ir/kernel.h"
#include "ir/tiling/budget.h"

namespace galvan::ir::tiling {

/// Makes one threadgroup do the work of a rectangle of neighbours, and only once what they have in common: a
/// row of groups mostly shares one factor of its products, and a column the other. It takes the rectangle
/// that saves most traffic in loops of products within the budget. The launch must then have so many times
/// fewer groups, and the kernel still sees the grid as it was. The control flow must be canonical.
Fusion fuse_groups(Kernel& kernel, const TileFacts& launch, std::uint32_t inline_arguments,
                   const Budget& budget);

}  // namespace galvan::ir::tiling
