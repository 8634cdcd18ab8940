#pragma once

#include "generated/tiled/draft.h"
#include "generated/tiled/tile_memory.h"

namespace galvan::test::tiled {

/// Writes a loop of products whose factors come straight from buffers.
void write_direct_loop(Draft& draft, TileMemory& memory);

}  // namespace galvan::test::tiled
