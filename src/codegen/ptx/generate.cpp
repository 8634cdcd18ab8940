#include "codegen/ptx/generate.h"

#include <fmt/ranges.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <utility>

#include "abi/ptx.h"
#include "codegen/gpu/convergent_calls.h"
#include "codegen/gpu/member_masks.h"
#include "codegen/gpu/passes.h"
#include "codegen/gpu/positions.h"
#include "codegen/ptx/arithmetic.h"
#include "codegen/ptx/assembler_faults.h"
#include "codegen/ptx/integer_sums.h"
#include "codegen/ptx/launch_control.h"
#include "codegen/ptx/matrix/matrix_products.h"
#include "codegen/ptx/matrix/tile_reader.h"
#include "codegen/ptx/memory/patches.h"
#include "codegen/ptx/memory/pipelining.h"
#include "codegen/ptx/memory/short_rows.h"
#include "codegen/ptx/memory/stray_writes.h"
#include "codegen/ptx/memory/streams.h"
#include "codegen/ptx/memory/wide_accesses.h"
#include "codegen/ptx/memory/windows.h"
#include "codegen/ptx/warp.h"
#include "codegen/ptx/warp_barriers.h"
#include "ir/analysis/used_primitives.h"
#include "ir/machine.h"
#include "ir/needs.h"
#include "ir/passes.h"
#include "ir/primitives.h"
#include "ir/tiling/group_flow.h"

namespace galvan::ptx {
namespace {

namespace need = ir::need;

constexpr gpu::Dialect dialect = {
    .name = "CUDA",
    .convention = {llvm::CallingConv::PTX_Kernel, 0, llvm::Attribute::ByVal, ptx_arguments},
    .threadgroup_scope = "block",
    .device_scope = "device"};

unsigned capability_of(const Target& target) {
  llvm::StringRef digits = target.processor;
  unsigned capability = 0;
  return digits.consume_front("sm_") && !digits.consumeInteger(10, capability) ? capability : 0;
}

std::unique_ptr<llvm::TargetMachine> create_machine(const Target& target) {
  // PTX 7.8 has all that we use. For a processor that came later, LLVM picks the version that brought it.
  const unsigned capability = capability_of(target);
  const bool needs_later_ptx = capability == 88 || capability > 90 || target.processor == "sm_90a";
  auto machine = ir::create_machine("nvptx64-nvidia-cuda", target.processor, needs_later_ptx ? "" : "+ptx78");
  if (!machine || capability < 70) {
    throw Error(ErrorKind::invalid_argument,
                "unknown CUDA target '" + target.processor + "'; expected sm_70 or later, such as sm_90");
  }
  return machine;
}

struct Compilation final : gpu::Compilation {
  explicit Compilation(Input input) : gpu::Compilation(std::move(input), ptx::dialect) {
    machine = create_machine(target);
    narrow_instructions = {
        .half_fma = true, .bfloat_fma = capability >= 80, .integer_to_bfloat = capability >= 90};
  }

  void carry(ir::Notes& notes) override {
    gpu::Compilation::carry(notes);
    notes("lanes_in_matrix_order", lanes_in_matrix_order);
    notes("meets_at_barriers", meets_at_barriers);
  }

  ir::tiling::Budget tile_budget() const override {
    return facts.tiling ? ptx::tile_budget(*facts.tiling) : ir::tiling::Budget{};
  }

  Warp warp() const { return {capability, lanes_in_matrix_order}; }

  const unsigned capability = capability_of(target);
  bool lanes_in_matrix_order = false;
  bool meets_at_barriers = false;
};

bool reorders_lanes(const ir::Compilation& c) {
  return static_cast<const Compilation&>(c).lanes_in_matrix_order;
}

ir::Steps order() {
  return {
      "gpu-refuse-library-maths",
      "retarget",
      "infer-address-spaces",
      "expand-short-block-moves",
      "gpu-mark-read-only-loads",
      {"canonicalize-control-flow", ir::grows_tiles},
      {"stage-factors", ir::grows_tiles},
      {"split-uneven-loops", ir::grows_tiles},
      {"canonicalize-control-flow", ir::grows_tiles},
      {"split-variables", ir::grows_tiles},
      {"pad-variables", ir::grows_tiles},
      {"fuse-groups", ir::grows_tiles},
      {"canonicalize-control-flow", ir::grows_tiles},
      {"merge-iterations", ir::grows_tiles},
      {"early-cse,adce", ir::grows_tiles},
      "gpu-pin-acquires",
      "gpu-pin-releases",
      "gpu-bind-arguments",
      "ptx-describe-kernel",

      {"canonicalize-control-flow", gpu::observes_simdgroups},
      {"ptx-fold-conversions", reorders_lanes},
      {"ptx-lower-simd-functions", gpu::observes_simdgroups},
      "ptx-lower-positions",
      "ptx-lower-arithmetic",
      "gpu-avoid-double-rounding",
      "gpu-narrow-atomic-scopes",
      "gpu-fence-ordered-updates",
      "loop-simplify",
      "ptx-gather-short-rows",

      "gpu-optimize",
      {"ptx-merge-products", reorders_lanes},
      "ptx-lower-matrices",
      "ptx-drop-warp-barriers",
      "ptx-scale-integer-sums",
      "loop-simplify,lcssa",
      "ptx-unroll-streams",
      "ptx-batch-loads",
      "ptx-pipeline-into-cache",
      "early-cse,instcombine<no-verify-fixpoint>",
      {"loop-mssa(licm<allowspeculation>)", reorders_lanes},
      "ptx-deal-patches",
      "ptx-align-accesses",
      "ptx-load-windows",
      "ptx-avoid-assembler-faults",
      "ptx-pipeline-into-registers",

      "ptx-stop-stray-writes",
      "order-long-blocks",
      "flatten-line-tables",
      "gpu-join-threadgroup-memory",
      "ptx-control-launch",
  };
}

ir::Passes passes() {
  return {
      {"ptx-describe-kernel",
       "Marks the parameter block as constant, and chooses the order of the lanes",
       {gpu::bound_arguments},
       [](Compilation& c) {
         c.entry().addParamAttr(0, llvm::Attribute::get(*c.kernel.context, "nvvm.grid_constant"));
         c.lanes_in_matrix_order = ir::uses(c.entry(), ir::Primitive::matrix_product) &&
                                   c.facts.full_simdgroups && c.capability >= 80;
         if (!c.facts.tiling) return;
         c.entry().addFnAttr("nvvm.reqntid", fmt::format("{}", fmt::join(c.facts.tiling->group_size, ",")));
       }},
      {"ptx-fold-conversions",
       "Keeps matrices whole, and finds the tiles that they load from threadgroup memory",
       {need::canonical_control_flow},
       [](Compilation& c) { fold_conversions(c.entry(), c.facts.lanes_in_one_row); }},
      {"ptx-lower-simd-functions",
       "Lowers barriers and SIMD functions, each with the mask of the lanes that meet there",
       {gpu::bound_arguments, need::settled_anchors, need::canonical_control_flow},
       [](Compilation& c) {
         c.meets_at_barriers = ir::tiling::GroupFlow(c.entry()).meets_at_barriers();
         const Warp warp = c.warp();
         gpu::lower_convergent_calls(gpu::make_member_masks(c.entry(), warp, c.facts).calls, warp);
       }},
      {"ptx-lower-positions",
       "Reads positions and sizes from special registers and the parameter block",
       {gpu::bound_arguments},
       [](Compilation& c) {
         gpu::lower_positions(c.entry(), c.warp(), c.facts,
                              c.facts.lanes_in_one_row && is_one_dimensional(c.kernel.signature));
       }},
      {"ptx-lower-arithmetic",
       "Lowers native maths, and the conversions that one instruction can do",
       {},
       lower_arithmetic},
      {"ptx-gather-short-rows",
       "Moves the accesses of a short loop along a thread's own elements out of it",
       {},
       gather_short_rows},
      {"ptx-unroll-streams",
       "Starts the loads of several iterations of a loop that only reads at once",
       {},
       unroll_streams},
      {"ptx-batch-loads", "Starts the loads that SIMD functions keep apart at once", {}, batch_loads},
      {"ptx-merge-products",
       "Merges 8x8x8 products into the shapes of the tensor cores",
       {},
       [](Compilation& c) { merge_products(c.entry(), c.warp()); }},
      {"ptx-lower-matrices",
       "Lowers products to the tensor cores, or to fused multiply-adds",
       {},
       [](Compilation& c) { c.compiled.can_grow_tiles = lower_matrices(c.entry(), c.warp()); }},
      {"ptx-drop-warp-barriers",
       "Drops a warp's barriers that order no access",
       {gpu::bound_arguments},
       drop_warp_barriers},
      {"ptx-pipeline-into-cache",
       "Asks the L2 cache for what a later group or iteration will load",
       {gpu::bound_arguments},
       [](Compilation& c) {
         if (!c.facts.tiling) pipeline_into_cache(c.entry());
       }},
      {"ptx-align-accesses",
       "Works out how loads and stores are really aligned",
       {gpu::bound_arguments, need::retargeted},
       align_neighbouring_accesses},
      {"ptx-scale-integer-sums",
       "Sums halves times small integers without converting those",
       {},
       scale_integer_sums},
      {"ptx-deal-patches",
       "Gives each warp a patch of the group, where a row of it would touch a column of memory",
       {gpu::bound_arguments, need::retargeted},
       [](Compilation& c) {
         if (!c.compiled.observes_simdgroups) deal_patches(c.entry());
       }},
      {"ptx-load-windows",
       "Takes a long run of unaligned loads from the vectors around it",
       {need::retargeted},
       load_windows},
      {"ptx-avoid-assembler-faults",
       "Rewrites what NVIDIA's assembler is known to get wrong",
       {},
       [](llvm::Function& function) { avoid_assembler_faults(function); }},
      {"ptx-pipeline-into-registers",
       "Starts the loads of a loop with a barrier one iteration early",
       {gpu::bound_arguments, need::retargeted},
       [](Compilation& c) {
         pipeline_into_registers(c.entry(), c.llvm_passes(), {ir::grows_tiles(c), c.meets_at_barriers});
       }},
      {"ptx-stop-stray-writes",
       "Ends a thread before it writes outside its buffer or variable",
       {gpu::bound_arguments, need::retargeted},
       [](Compilation& c) {
         c.compiled.write_sites = stop_stray_writes(c.kernel, c.bound, c.llvm_passes());
       }},
      {"ptx-control-launch",
       "Lets a launch start before the one in front of it has ended",
       {gpu::bound_arguments},
       [](Compilation& c) {
         if (std::cmp_greater_equal(c.capability, launch_control::first_capability))
           control_launch(c.entry());
       }},
  };
}

void emit(Compilation& c) {
  c.compiled.code = avoid_assembler_faults(c.emit_code(CodeFormat::text));
}

}  // namespace

const ir::BackEnd& back_end() {
  static const ir::BackEnd ptx = {
      ir::join({gpu::shared_passes(), passes()}),
      ir::join({ir::Steps{"trust-only-elements-in-copies"}, ir::preparation(), order()}),
      ir::start<Compilation>, emit};
  return ptx;
}

}  // namespace galvan::ptx
