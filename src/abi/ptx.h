#pragma once

#include <algorithm>
#include <cstdint>

#include "galvan/signature.h"

/// What PTX code takes for granted beyond abi/gpu.h.
namespace galvan {

/// A kernel with no position or size of several axes is seldom launched in groups of several rows. So its PTX
/// takes `LaunchFacts::lanes_in_one_row` to mean that the whole group is one row, which shortens its start.
inline bool is_one_dimensional(const Signature& signature) {
  return std::ranges::all_of(signature.builtins,
                             [](const BuiltinParameter& builtin) { return builtin.type.components == 1; });
}

/// The bits of `LaunchHeader::control`, with which a stream's launches overlap. With none the code does
/// nothing about it.
namespace launch_control {

inline constexpr int first_capability = 90;

/// It may start before the earlier launches have ended, and first waits for them.
inline constexpr std::uint32_t waits = 1;
/// It runs beside the launch before. Its grid has one more layer of blocks, of which the first waits for that
/// launch, so that this one cannot end sooner. They do nothing else.
inline constexpr std::uint32_t joins = 2;
/// The next launch may start once all blocks of this one have started, and have waited if they must.
inline constexpr std::uint32_t starts_next = 4;

}  // namespace launch_control

}  // namespace galvan
