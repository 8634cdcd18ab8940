#pragma once

#include "ir/pass.h"

namespace galvan::ir {

/// The passes that any back end may run.
Passes shared_passes();

/// The condition for the passes of ir/tiling.
bool grows_tiles(const Compilation& compilation);

/// The steps that every back end starts with. They leave one function, in SSA form and still for one thread,
/// with Metal's arithmetic, short loops unrolled, and no attribute of the front end's target. Lanes meet
/// where they did in the source. After them, folding a branch could change that.
Steps preparation(Step::Condition unrolls_for_registers = nullptr);

}  // namespace galvan::ir
