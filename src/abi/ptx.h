#pragma once

#include <algorithm>

#include "galvan/signature.h"

/// What PTX code takes for granted beyond abi/gpu.h.
namespace galvan {

/// A kernel with no position or size of several axes is seldom launched in groups of several rows. So its PTX
/// takes `LaunchFacts::lanes_in_one_row` to mean that the whole group is one row, which shortens its start.
inline bool is_one_dimensional(const Signature& signature) {
  return std::ranges::all_of(signature.builtins,
                             [](const BuiltinParameter& builtin) { return builtin.type.components == 1; });
}

}  // namespace galvan
