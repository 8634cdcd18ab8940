#include "ir/passes.h"

#include <llvm/IR/Module.h>

#include "ir/matrix/unfold.h"
#include "ir/needs.h"
#include "ir/prepare.h"
#include "ir/tiling/fuse_groups.h"
#include "ir/tiling/group_shape.h"
#include "ir/tiling/merge_iterations.h"
#include "ir/tiling/pad_variables.h"
#include "ir/tiling/shared_loops.h"
#include "ir/tiling/split_variables.h"
#include "ir/tiling/stage_factors.h"
#include "ir/tiling/uneven_loops.h"
#include "ir/transforms/alias_scopes.h"
#include "ir/transforms/arithmetic_rules.h"
#include "ir/transforms/block_moves.h"
#include "ir/transforms/convergence.h"
#include "ir/transforms/inline_calls.h"
#include "ir/transforms/legalize.h"
#include "ir/transforms/line_tables.h"
#include "ir/transforms/long_blocks.h"
#include "ir/transforms/private_bounds.h"
#include "ir/transforms/register_arrays.h"
#include "ir/transforms/share_calls.h"
#include "ir/transforms/simple_accesses.h"
#include "ir/transforms/spin_loops.h"
#include "ir/transforms/split_addresses.h"
#include "ir/transforms/texture_forms.h"
#include "ir/transforms/threadgroup_memory.h"
#include "ir/transforms/unroll_hints.h"
#include "ir/transforms/unroll_recursion.h"
#include "ir/transforms/write_guards.h"

namespace galvan::ir {
namespace {

constexpr int max_unrolling_rounds = 3;

bool stops_stray_writes(const Compilation& c) {
  return c.target.architecture == Architecture::cpu || c.target.architecture == Architecture::ptx;
}

TileFacts tile_facts(const Compilation& c) {
  return c.facts.tiling.value_or(TileFacts{});
}

/// None of these passes copies a block into one of its predecessors, as jump threading and unswitching do.
void optimize(Compilation& c) {
  const auto simplify = [&] {
    c.run("sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>");
    c.run("simplify-control-flow");
  };
  simplify();
  // Unrolling turns private arrays into values, which may fix the counts of more loops.
  for (int round = 0; round < max_unrolling_rounds; ++round) {
    c.run("mark-disjoint-accesses");
    c.run("keep-spin-loops-unrotated");
    const std::size_t before = c.entry().getInstructionCount();
    c.run("loop-mssa(licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>)");
    c.run({"count-shared-loops", grows_tiles});
    c.run("limit-unroll-hints");
    c.run("loop-unroll<O3;no-partial;no-runtime;no-peeling;no-profile-peeling>");
    simplify();
    if (c.entry().getInstructionCount() == before) break;
  }
  c.run("limit-unroll-hints");
  c.run("mark-disjoint-accesses");
}

}  // namespace

Steps preparation(Step::Condition unrolls_for_registers) {
  return {
      "reset-attributes",
      "specialize-textures",
      "store-threadgroup-addresses",
      "anchor-exit-paths",
      "resolve-native-math",
      "apply-arithmetic-rules",
      {"unroll-recursion", stops_stray_writes},
      "share-calls",
      "inline-calls",
      {"specialize-groups", grows_tiles},
      "optimize",
      {"unroll-for-registers", unrolls_for_registers},
      "keep-releases-in-spin-loops",
      "settle-anchors",
      "drop-unused-globals",
      "refuse-leftovers",
      "confine-private-accesses",
  };
}

bool grows_tiles(const Compilation& compilation) {
  return compilation.facts.tiling.has_value();
}

Passes shared_passes() {
  return {
      {"reset-attributes", "Drops what Clang said of each function and call", {}, reset_attributes},
      {"specialize-textures",
       "Makes constants of the launch's pixel formats and sampler modes",
       {need::own_parameters},
       [](Compilation& c) { specialize_textures(c.kernel, c.facts.forms); }},
      {"store-threadgroup-addresses",
       "Turns copies of constants that hold threadgroup addresses into stores",
       {},
       store_threadgroup_addresses},
      {"anchor-exit-paths",
       "Keeps a convergent call on a way out of a loop inside it",
       {},
       anchor_exit_paths},
      {"resolve-native-math",
       "Tells the library whether the device has instructions for fast maths",
       {},
       [](Compilation& c) { resolve_native_math(c.module(), c.target.architecture != Architecture::cpu); }},
      {"apply-arithmetic-rules",
       "Gives shifts, divisions and conversions Metal's results",
       {},
       [](llvm::Module& module) { llvm::for_each(module, apply_arithmetic_rules); }},
      {"unroll-recursion",
       "Gives recursive functions a copy for each level, down to a stated depth",
       {},
       [](Compilation& c) { unroll_recursion(c.module(), c.llvm_passes()); }},
      {"share-calls",
       "Makes a block's calls of a function that unrolls to a great size one call in a loop",
       {},
       [](Compilation& c) { share_calls(c.entry(), c.llvm_passes()); }},
      {"inline-calls",
       "Leaves the entry as the only function with a body",
       {},
       [](Compilation& c) { inline_calls(c.kernel, c.llvm_passes()); }},
      {"optimize",
       "Simplifies and unrolls, in ways that keep which lanes meet",
       {need::inlined, need::own_parameters},
       optimize},
      {"simplify-control-flow",
       "Runs SimplifyCFG, or a milder clean-up if a loop has a convergent call",
       {},
       simplify_control_flow},
      {"mark-disjoint-accesses",
       "Tells LLVM which loads and stores cannot meet",
       {need::inlined, need::own_parameters},
       [](Compilation& c) {
         mark_disjoint_accesses(c.kernel, c.facts.distinct_buffers, c.facts.inline_arguments);
       }},
      {"keep-spin-loops-unrotated",
       "Keeps the first try for a lock inside its loop",
       {need::inlined},
       keep_spin_loops_unrotated},
      {"limit-unroll-hints",
       "Drops or refuses the hints that would add too much code",
       {need::inlined},
       [](Compilation& c) { limit_unroll_hints(c.kernel, c.target.architecture != Architecture::wgsl); }},
      {"unroll-for-registers",
       "Unrolls the loops that index small private arrays",
       {need::inlined},
       unroll_for_registers},
      {"keep-releases-in-spin-loops",
       "Anchors a lock's release in the loop that spins for it",
       {need::inlined},
       keep_releases_in_spin_loops},
      {"settle-anchors", "Makes the anchors' conditions constants", {}, settle_anchors},
      {"drop-unused-globals",
       "Makes variables internal, and removes what the entry does not use",
       {},
       [](Compilation& c) { drop_unused_globals(c.module(), c.llvm_passes()); }},
      {"refuse-leftovers",
       "Refuses arrays of run-time size and calls of undefined functions",
       {need::inlined, need::settled_anchors},
       [](Compilation& c) { refuse_leftovers(c.kernel); }},
      {"confine-private-accesses",
       "Sends an access outside a private variable to a spare element",
       {need::inlined},
       [](Compilation& c) {
         if (confine_private_accesses(c.entry())) c.run("bdce");
       }},
      {"canonicalize-control-flow",
       "Lowers switches, and gives loops the form that the control tree needs",
       {},
       canonicalize_control_flow},
      {"unfold-conversions",
       "Leaves matrices only where a product, a load or a store needs them",
       {},
       [](llvm::Function& function) { matrix::unfold_conversions(function); }},
      {"specialize-groups",
       "Makes constants of the sizes of the group and of its memory",
       {need::inlined, need::own_parameters, need::tile_facts},
       [](Compilation& c) { tiling::specialize_groups(c.kernel, tile_facts(c)); }},
      {"count-shared-loops",
       "Gives a constant count to a loop that shares out a tile evenly among a group's threads",
       {need::inlined, need::tile_facts},
       [](Compilation& c) { tiling::count_shared_loops(c.entry(), tile_facts(c)); }},
      {"stage-factors",
       "Brings the factors that a loop takes straight from buffers through threadgroup memory",
       {need::inlined, need::own_parameters, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) {
         if (c.facts.small_buffers) tiling::stage_factors(c.entry(), tile_facts(c), c.tile_budget());
       }},
      {"split-uneven-loops",
       "Gives a loop whose count differs between groups a copy for the iterations that not all have",
       {need::inlined, need::own_parameters, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) {
         if (tile_facts(c).most_fused > 1) tiling::split_uneven_loops(c.kernel, c.facts.inline_arguments);
       }},
      {"split-variables",
       "Gives each tile in threadgroup memory a variable of its own",
       {need::inlined, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) { tiling::split_variables(c.entry(), tile_facts(c), c.tile_budget()); }},
      {"pad-variables",
       "Puts gaps into threadgroup memory, so that lanes meet in fewer banks",
       {need::inlined, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) { tiling::pad_variables(c.entry(), tile_facts(c), c.tile_budget()); }},
      {"fuse-groups",
       "Has a group do the work of its neighbours too, and what they share only once",
       {need::inlined, need::own_parameters, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) {
         c.compiled.fusion =
             tiling::fuse_groups(c.kernel, tile_facts(c), c.facts.inline_arguments, c.tile_budget());
       }},
      {"merge-iterations",
       "Fills the tiles of several iterations at once, in whole cache lines",
       {need::inlined, need::canonical_control_flow, need::tile_facts},
       [](Compilation& c) {
         tiling::merge_iterations(c.entry(), tile_facts(c), c.facts.lanes_in_one_row, c.tile_budget(),
                                  c.llvm_passes());
       }},
      {"retarget",
       "Gives the module the triple and the data layout of the target",
       {need::target_machine},
       [](Compilation& c) { c.retarget(); }},
      {"flatten-line-tables",
       "Leaves each instruction only its place in the user's source",
       {},
       [](Compilation& c) { flatten_line_tables(c.kernel, c.target.architecture == Architecture::ptx); }},
      {"trust-only-elements-in-copies",
       "Leaves no copy of a vector in a buffer claiming more alignment than its elements may have",
       {},
       trust_only_elements_in_copies},
      {"expand-short-block-moves",
       "Turns the copies and fills that need no loop into loads and stores",
       {},
       expand_short_block_moves},
      {"simplify-accesses", "Takes copies, fills, structs and odd integers apart", {}, simplify_accesses},
      {"guard-writes",
       "Puts a guard in front of each write that may leave its parameter or variable",
       {need::inlined, need::own_parameters, need::no_block_moves},
       [](Compilation& c) { c.compiled.write_sites = guard_writes(c.kernel); }},
      {"split-addresses",
       "Rewrites each address as root + (variable + constant)",
       {need::inlined},
       [](Compilation& c) {
         split_addresses(c.entry(), c.facts.small_buffers);
         c.run("early-cse,bdce");
         keep_addresses_beside_accesses(c.entry());
       }},
      {"legalize-narrow-floats",
       "Makes half and bfloat travel as integers, and be worked on as floats",
       {},
       legalize_narrow_floats},
      {"order-long-blocks",
       "Keeps code generators from comparing all accesses of a long block",
       {},
       order_long_blocks},
      {"legalize-saturation", "Turns saturating conversions into comparisons", {}, legalize_saturation},
  };
}

}  // namespace galvan::ir
