#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "generated/kernel.h"

/// Kernels that multiply tiles of threadgroup memory or of buffers, in grids so large that src/ir/tiling
/// rewrites them.
namespace galvan::test::tiled {

struct TiledKernel {
  GeneratedKernel kernel;
  std::set<std::string> features;
};

/// Its data are small whole numbers, so that no device rounds.
TiledKernel generate(std::uint64_t seed, unsigned fewest_groups);

}  // namespace galvan::test::tiled
