#include "codegen/cpu/generate.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/cpu/barriers/group_loop.h"
#include "codegen/cpu/barriers/progress.h"
#include "codegen/cpu/barriers/split_barriers.h"
#include "codegen/cpu/frame.h"
#include "codegen/cpu/matrix/place_matrices.h"
#include "codegen/cpu/matrix/thread_matrices.h"
#include "codegen/cpu/memory/masked_loads.h"
#include "codegen/cpu/memory/merge_neighbours.h"
#include "codegen/cpu/memory/pipelining.h"
#include "codegen/cpu/memory/private_memory.h"
#include "codegen/cpu/memory/read_bounds.h"
#include "codegen/cpu/memory/row_walks.h"
#include "codegen/cpu/memory/stream_prefetch.h"
#include "codegen/cpu/memory/streaming_stores.h"
#include "codegen/cpu/outline.h"
#include "codegen/cpu/processor.h"
#include "codegen/cpu/slices/order_slices.h"
#include "codegen/cpu/vectorize/mask_forms.h"
#include "codegen/cpu/vectorize/promote_bytes.h"
#include "codegen/cpu/vectorize/widen.h"
#include "ir/analysis/address_analysis.h"
#include "ir/analysis/used_primitives.h"
#include "ir/machine.h"
#include "ir/needs.h"
#include "ir/notes.h"
#include "ir/passes.h"
#include "ir/primitives.h"
#include "ir/transforms/register_arrays.h"
#include "ir/transforms/split_addresses.h"
#include "ir/transforms/threadgroup_memory.h"

namespace galvan::cpu {
namespace {

namespace need = ir::need;

struct Compilation final : ir::Compilation {
  explicit Compilation(Input input) : ir::Compilation(std::move(input)) {
    machine = create_machine(target.processor);
    unit = vector_unit_of(*machine);
  }

  void carry(ir::Notes& notes) override {
    ir::Compilation::carry(notes);
    notes("frame_bytes", frame.end());
    notes("private_bytes", compiled.private_bytes);
    notes("has_yields", has_yields);
    notes("has_barriers", has_barriers);
    notes("rows_span_groups", rows_span_groups);
    notes("untimed_work", untimed_work);
  }

  ir::tiling::Budget tile_budget() const override {
    // Sums wait in the frame, which must stay in the cache. Addresses are compared in 16 bits.
    return {.sum_bytes = 640, .register_bytes = 1200, .threadgroup_bytes = max_threadgroup_bytes};
  }

  llvm::GlobalVariable& threadgroup_memory() const {
    return stand_in(module(), "galvan.threadgroup_memory", ir::threadgroup_space);
  }
  llvm::GlobalVariable& budget() const { return stand_in(module(), "galvan.budget", ir::thread_space); }

  VectorUnit unit;
  Frame frame{module()};
  // As in GroupLoop.
  bool has_yields = false;
  bool has_barriers = false;
  bool rows_span_groups = false;
  std::uint64_t untimed_work = 0;
};

const VectorUnit& unit_of(const ir::Compilation& c) {
  return static_cast<const Compilation&>(c).unit;
}

/// A matrix in a private array would be copied for each product, and a pointer looked up for each lane.
bool needs_registers(const ir::Compilation& c) {
  return ir::uses(c.entry(), ir::Primitive::matrix_product) || ir::has_array_of_pointers(c.entry());
}

// No common subexpressions yet: what is cheap to work out again should not wait in the frame.
constexpr const char* tidying =
    "simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,adce,lcssa";
constexpr const char* finishing =
    "mem2reg,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg";

ir::Steps order() {
  return {
      "cpu-insert-yields",
      "scalarizer<load-store>",
      "simplify-accesses",
      {"canonicalize-control-flow", ir::grows_tiles},
      {"stage-factors", ir::grows_tiles},
      {"split-uneven-loops", ir::grows_tiles},
      {"canonicalize-control-flow", ir::grows_tiles},
      {"split-variables", ir::grows_tiles},
      {"fuse-groups", ir::grows_tiles},
      {"canonicalize-control-flow", ir::grows_tiles},
      {"merge-iterations", ir::grows_tiles},
      {"early-cse,adce", ir::grows_tiles},
      "guard-writes",
      "cpu-place-threadgroup-variables",
      "cpu-derive-positions",

      // One thread's accesses get the forms that widen well.
      "split-addresses",
      "cpu-unroll-row-walks",
      "cpu-place-private-variables",
      "canonicalize-control-flow",
      "cpu-merge-products",
      "cpu-fold-conversions",
      "cpu-merge-neighbours",
      "cpu-promote-bytes",
      "instsimplify,dce",
      "cpu-pipeline-into-cache",
      "lcssa",
      "cpu-prefetch-streams",
      "cpu-choose-row-order",
      "cpu-mark-streaming-stores",
      "cpu-insert-ticks",

      "cpu-widen",
      "flatten-line-tables",
      "retarget",
      "mem2reg",
      "cpu-place-matrices",
      "cpu-outline",
      tidying,
      "cpu-split-at-barriers",

      "cpu-build-group-loop",
      "cpu-finish-streaming",
      finishing,
      "legalize-narrow-floats",
      {"legalize-saturation",
       [](const ir::Compilation& c) { return !unit_of(c).has_saturating_conversions; }},
      "cpu-lower-ticks",
      "early-cse",
      {"cpu-pass-masks-as-bits",
       [](const ir::Compilation& c) { return unit_of(c).has_gather && !unit_of(c).has_masks; }},
      "cpu-slice-vectors",
      "order-long-blocks",
      "globaldce,constmerge",
  };
}

const ir::Need widened = {"an entry for a whole simdgroup, from cpu-widen", [](const ir::Compilation& c) {
                            return need::entry_unless(c, c.entry().getReturnType()->isIntegerTy());
                          }};

// Each lane needs a copy of its own.
const ir::Need placed_private_variables = {
    "private variables placed in the frame",
    [](const ir::Compilation& c) { return need::find_in_entry(c, llvm::IsaPred<llvm::AllocaInst>); }};

const ir::Need no_pauses = {"no barrier or yield left",
                            [](const ir::Compilation& c) { return need::find_in_entry(c, is_pause); }};

void place_threadgroup_variables(Compilation& c) {
  c.compiled.static_threadgroup_bytes = ir::place_threadgroup_variables(c.kernel, c.threadgroup_memory());
  c.compiled.can_grow_tiles = ir::uses(c.entry(), ir::Primitive::matrix_product);
  const auto is_shared = [](const Parameter& parameter) {
    return parameter.space == AddressSpace::threadgroup;
  };
  c.compiled.observes_simdgroups = c.has_yields || !c.threadgroup_memory().use_empty() ||
                                   llvm::any_of(c.kernel.signature.parameters, is_shared) ||
                                   ir::observes_simdgroups(c.entry()) ||
                                   ir::uses(c.entry(), ir::Primitive::thread_index);
}

/// Each thread makes a few accesses next to its neighbour's. A loop or a transposed access would rather have
/// its group's lines stay in the cache.
bool streams_along_rows(llvm::Function& thread, const LaunchFacts& facts) {
  constexpr std::int64_t near = 64;
  if (!facts.lanes_in_one_row && facts.narrow_row == 0) return false;
  ir::AddressAnalysis addresses(thread, facts.lanes_in_one_row);
  if (!addresses.tree().loops().empty()) return false;
  return llvm::all_of(llvm::instructions(thread), [&](llvm::Instruction& access) {
    if (ir::pointer_operand_index(access) < 0) return true;
    const ir::LanePattern pattern = addresses.pattern(*ir::address_of(access).offset);
    return pattern.run > 1 && -near <= pattern.offsets[1] && pattern.offsets[1] <= near;
  });
}

llvm::Function* widen_entry(Compilation& c) {
  const ReadBounds read_bounds(c.kernel, c.frame);
  ir::AddressAnalysis addresses(c.entry(), c.facts.lanes_in_one_row);
  return widen(c.kernel, addresses, read_bounds, c.unit, c.facts.full_simdgroups);
}

ir::Passes passes() {
  return {
      {"cpu-insert-yields",
       "Lets the group's other simdgroups run between the iterations of a spin loop",
       {need::inlined},
       [](Compilation& c) { c.has_yields = insert_yields(c.entry()); }},
      {"cpu-place-threadgroup-variables",
       "Lays out threadgroup memory, and notes whether the kernel observes its simdgroups",
       {need::inlined},
       place_threadgroup_variables},
      {"cpu-derive-positions",
       "Works out x, y and z from the thread's index, where a simdgroup may span rows",
       {need::inlined, need::own_parameters},
       [](Compilation& c) {
         if (!c.facts.lanes_in_one_row) derive_positions_from_index(c.entry(), c.facts.narrow_row);
       }},
      {"cpu-unroll-row-walks",
       "Unrolls a loop along a thread's own row, so that its loads can merge",
       {need::split_addresses},
       [](Compilation& c) {
         if (unroll_row_walks(c.entry(), c.llvm_passes(), c.facts.lanes_in_one_row)) c.run("split-addresses");
       }},
      {"cpu-place-private-variables",
       "Moves private arrays to the frame, with the lanes' copies interleaved",
       {need::no_block_moves, need::scalar_accesses, need::split_addresses},
       [](Compilation& c) {
         place_private_variables(c.kernel, c.frame);
         c.compiled.private_bytes = c.frame.size();
       }},
      {"cpu-merge-products", "Merges 8x8x8 products into blocks of up to 32x64x32", {}, merge_products},
      {"cpu-fold-conversions",
       "Keeps matrices whole from their loads, through their loops, to their stores",
       {need::canonical_control_flow, need::split_addresses},
       [](Compilation& c) { fold_conversions(c.entry(), c.facts.lanes_in_one_row); }},
      {"cpu-merge-neighbours",
       "Merges a thread's neighbouring accesses where that spares gathers",
       {need::canonical_control_flow, need::split_addresses},
       [](Compilation& c) { merge_neighbours(c.entry(), c.facts.lanes_in_one_row); }},
      {"cpu-promote-bytes", "Works in 32 bits on the parts of words that become floats", {}, promote_bytes},
      {"cpu-pipeline-into-cache",
       "Asks for what the next iteration of a loop of products will load",
       {need::split_addresses},
       pipeline_into_cache},
      {"cpu-prefetch-streams",
       "Asks for what will soon be loaded from a large buffer, where the processor cannot foresee it",
       {need::own_parameters, need::canonical_control_flow, need::split_addresses},
       [](Compilation& c) { prefetch_streams(c.kernel, c.facts.lanes_in_one_row); }},
      {"cpu-choose-row-order",
       "Notes whether a row should run across the groups beside it",
       {need::canonical_control_flow, need::split_addresses},
       [](Compilation& c) {
         c.rows_span_groups = !c.compiled.observes_simdgroups && streams_along_rows(c.entry(), c.facts);
       }},
      {"cpu-mark-streaming-stores",
       "Marks the stores to distinct buffers that the thread never reads",
       {need::own_parameters, need::split_addresses},
       [](Compilation& c) {
         if (c.unit.has_streaming_stores && c.facts.distinct_buffers) mark_streaming_stores(c.entry());
       }},
      {"cpu-insert-ticks",
       "Makes each loop that may take long count its work",
       {need::inlined},
       [](Compilation& c) {
         c.untimed_work = insert_ticks(c.entry(), c.budget());
         if (llvm::none_of(llvm::instructions(c.entry()), is_tick)) c.compiled.most_work = c.untimed_work;
       }},
      {"cpu-widen",
       "Replaces the entry with one that runs a simdgroup as vectors under a mask",
       {need::inlined, need::own_parameters, need::settled_anchors, need::canonical_control_flow,
        need::no_block_moves, need::split_addresses, placed_private_variables},
       [](Compilation& c) { std::exchange(c.kernel.entry, widen_entry(c))->eraseFromParent(); }},
      {"cpu-place-matrices",
       "Gives each matrix a place in memory, and makes calls of its operations",
       {widened},
       [](Compilation& c) { place_matrices(c.entry(), c.llvm_passes(), c.frame, c.unit); }},
      {"cpu-outline",
       "Cuts a long entry into functions of bounded size",
       {widened},
       [](Compilation& c) {
         llvm::append_range(c.pieces,
                            outline_pieces(c.entry(), c.llvm_passes(),
                                           {&c.threadgroup_memory(), &c.frame.base(), &c.budget()}));
       }},
      {"cpu-split-at-barriers",
       "Makes the entry return at each barrier and yield, and resume there",
       {widened},
       [](Compilation& c) { c.has_barriers = split_at_barriers(c.entry(), c.frame); }},
      {"cpu-build-group-loop",
       "Puts the loops over groups and simdgroups around the entry",
       {widened, no_pauses},
       [](Compilation& c) {
         c.compiled.arguments = lay_out_arguments(c.kernel.signature, cpu_arguments);
         c.kernel.entry = build_group_loop({c.entry(), c.compiled.arguments, c.threadgroup_memory(),
                                            c.budget(), c.frame, c.has_barriers, c.has_yields, c.untimed_work,
                                            c.facts.lanes_in_one_row, c.rows_span_groups});
       }},
      {"cpu-finish-streaming",
       "Waits for the streamed stores before the entry returns",
       {},
       [](Compilation& c) { finish_streaming(c.entry()); }},
      {"cpu-lower-ticks", "Asks the driver whether to stop when the budget is spent", {}, lower_ticks},
      {"cpu-pass-masks-as-bits", "Passes vectors of booleans between blocks as bits", {}, pass_masks_as_bits},
      {"cpu-slice-vectors",
       "Works on one register's lanes at a time, for as long as they keep to themselves",
       {},
       [](Compilation& c) {
         for (llvm::Function* function : c.functions())
           order_slices(*function, slice_vectors(*function, c.unit));
       }},
  };
}

void emit(Compilation& c) {
  c.compiled.frame_bytes = c.frame.size();
  c.compiled.code = ir::emit_code(c.module(), *c.machine, c.format,
                                  c.unit.has_masks ? create_masked_load_guard() : nullptr);
}

}  // namespace

const ir::BackEnd& back_end() {
  static const ir::BackEnd cpu = {ir::join({ir::shared_passes(), passes()}),
                                  ir::join({ir::preparation(needs_registers), order()}),
                                  ir::start<Compilation>, emit};
  return cpu;
}

}  // namespace galvan::cpu
