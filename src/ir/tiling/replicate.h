#pragma once

#include "ir/tiling/dependence.h"
#include "model/launch.h"

namespace galvan::ir::tiling {

/// How many copies a value has.
inline std::uint32_t copies_along(const Fusion& fusion, Axes axes) {
  return ((axes & 1) != 0 ? fusion[0] : 1) * ((axes & 2) != 0 ? fusion[1] : 1);
}

/// Has each thread do its work for all the groups of a fusion, with a copy of each value and variable for
/// each group in which it may differ. Where the assumptions fail, the groups take turns in the original code.
void replicate(llvm::Function& function, GroupDependence& dependence, const Fusion& fusion);

}  // namespace galvan::ir::tiling
