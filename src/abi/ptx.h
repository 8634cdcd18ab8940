#pragma once

#include <algorithm>

#include "galvan/signature.h"
#include "model/launch.h"

/// What PTX code takes for granted beyond abi/gpu.h.
namespace galvan {

/// A kernel with no position or size of several axes is seldom launched in groups of several rows. So its PTX
/// takes `LaunchFacts::lanes_in_one_row` to mean that the whole group is one row, which shortens its start.
inline bool is_one_dimensional(const Signature& signature) {
  return std::ranges::all_of(signature.builtins,
                             [](const BuiltinParameter& builtin) { return builtin.type.components == 1; });
}

/// Such code waits for the kernel before it by itself, so it may be launched while that one runs. Code for
/// distinct buffers does not: the assembler may move a load through the read-only cache in front of the wait.
inline bool starts_early(unsigned capability, const LaunchFacts& facts) {
  return capability >= 90 && !facts.distinct_buffers;
}

}  // namespace galvan
