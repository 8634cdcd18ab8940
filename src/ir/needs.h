#pragma once

#include <llvm/IR/InstIterator.h>

#include "ir/pass.h"

/// The forms of the IR that passes count on.
namespace galvan::ir::need {

/// The entry calls only primitives, intrinsics and other declarations.
extern const Need inlined;
/// As the front end makes it, the entry returns nothing and takes a pointer for each parameter of the kernel.
extern const Need own_parameters;
/// See ir/transforms/convergence.h.
extern const Need settled_anchors;
/// See `canonicalize_control_flow`.
extern const Need canonical_control_flow;
extern const Need no_block_moves;
/// No load or store is of a vector, a struct or an array.
extern const Need scalar_accesses;
/// See `split_addresses`.
extern const Need split_addresses;
extern const Need target_machine;
extern const Need retargeted;
extern const Need tile_facts;

/// The entry's first instruction that `is_breach` holds for, or null.
template <class Predicate>
const llvm::Value* find_in_entry(const Compilation& compilation, Predicate is_breach) {
  for (llvm::Instruction& instruction : llvm::instructions(compilation.entry())) {
    if (is_breach(instruction)) return &instruction;
  }
  return nullptr;
}

/// For a need of the entry as a whole.
inline const llvm::Value* entry_unless(const Compilation& compilation, bool is_met) {
  return is_met ? nullptr : &compilation.entry();
}

}  // namespace galvan::ir::need
