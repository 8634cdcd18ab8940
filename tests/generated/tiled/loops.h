#pragma once

#include "generated/tiled/draft.h"
#include "generated/tiled/tile_memory.h"

namespace galvan::test::tiled {

/// Writes a loop that fills tiles and adds their products to `sum`, as a GEMM or attention does. `work`
/// limits the elements that a thread fills in all steps. Its tiles may still be read as it ends.
void write_loop(Draft& draft, TileMemory& memory, unsigned work);

}  // namespace galvan::test::tiled
