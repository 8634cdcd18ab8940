#pragma once

#include "generated/tiled/draft.h"
#include "generated/tiled/tile_memory.h"

namespace galvan::test::tiled {

/// Writes code without products that changes `extra`. A barrier must part it from earlier uses of the free
/// memory, and it leaves that memory ready for others.
void write_side_work(Draft& draft, TileMemory& memory);

}  // namespace galvan::test::tiled
