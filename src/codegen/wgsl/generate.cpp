#include "codegen/wgsl/generate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "abi/wgsl.h"
#include "codegen/wgsl/lower/active_lanes.h"
#include "codegen/wgsl/lower/arithmetic.h"
#include "codegen/wgsl/lower/matrices.h"
#include "codegen/wgsl/lower/positions.h"
#include "codegen/wgsl/lower/scalars.h"
#include "codegen/wgsl/lower/waiting.h"
#include "codegen/wgsl/memory/access_shapes.h"
#include "codegen/wgsl/memory/accesses.h"
#include "codegen/wgsl/memory/fences.h"
#include "codegen/wgsl/memory/pipelining.h"
#include "codegen/wgsl/memory/pointers.h"
#include "codegen/wgsl/operations.h"
#include "codegen/wgsl/print/print_shader.h"
#include "codegen/wgsl/print/print_statements.h"
#include "codegen/wgsl/structure/structure.h"
#include "ir/needs.h"
#include "ir/notes.h"
#include "ir/passes.h"
#include "ir/primitives.h"
#include "ir/transforms/split_addresses.h"
#include "support/arithmetic.h"

namespace galvan::wgsl {
namespace {

namespace need = ir::need;

/// Emitted code has no launch to tell it how much threadgroup memory a parameter has.
constexpr std::uint32_t emitted_bytes_for_each_parameter = 4096;

/// None of these changes the control flow, so lanes still meet where they did.
constexpr const char* tidying = "instsimplify,early-cse,bdce,dce";

void drop_hints(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructions_of(function)) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
    if (call && call->isAssumeLikeIntrinsic() && call->use_empty()) instruction->eraseFromParent();
  }
}

Workgroup choose_workgroup(llvm::Function& function, const WgslAdapter& adapter, const Extent& group_size) {
  const bool has_simd_functions =
      llvm::any_of(instructions_of(function), [](const llvm::Instruction* instruction) {
        return ir::is_convergent_call(*instruction) &&
               ir::primitive_of(*instruction) != ir::Primitive::threadgroup_barrier;
      });
  const std::uint32_t threads = group_size[0] * group_size[1] * group_size[2];
  if (!has_simd_functions) return {.thread_count = threads};
  return {.thread_count = static_cast<std::uint32_t>(round_up(threads, simdgroup_width)),
          .has_subgroups = adapter.subgroups_of_32};
}

struct Compilation final : ir::Compilation {
  explicit Compilation(Input input) : ir::Compilation(std::move(input)) {
    facts.distinct_buffers = facts.shape.first_alias.empty();
    if (format == CodeFormat::text) {
      facts.shape.launch_threadgroup_bytes =
          emitted_bytes_for_each_parameter *
          std::ranges::count(kernel.signature.parameters, AddressSpace::threadgroup, &Parameter::space);
    }
  }

  void carry(ir::Notes& notes) override {
    ir::Compilation::carry(notes);
    notes("group_size", facts.shape.group_size);
    notes("launch_threadgroup_bytes", facts.shape.launch_threadgroup_bytes);
    notes("first_alias", facts.shape.first_alias);
    notes("multiples_of_8", facts.shape.multiples_of_8);
    notes("workgroup", workgroup);
    notes("memories", memories);
  }

  Workgroup workgroup;
  Memories memories;
};

const Compilation& own(const ir::Compilation& c) {
  return static_cast<const Compilation&>(c);
}

const ir::Need chosen_workgroup = {"a workgroup chosen", [](const ir::Compilation& c) {
                                     return need::entry_unless(c, own(c).workgroup.thread_count != 0);
                                   }};

const ir::Need bound_memories = {"parameters and variables bound to memories", [](const ir::Compilation& c) {
                                   return need::entry_unless(c, !own(c).memories.all.empty());
                                 }};

const ir::Need resolved_pointers = {
    "each access resolved to one memory", [](const ir::Compilation& c) {
      return need::find_in_entry(c, [&](llvm::Instruction& access) {
        return ir::pointer_operand_index(access) >= 0 &&
               !llvm::is_contained(llvm::map_range(own(c).memories.all, std::mem_fn(&Memory::root)),
                                   ir::address_of(access).root);
      });
    }};

/// These leave only what print/expressions.h can say.
ir::Steps order() {
  return {
      "wgsl-lower-matrices",
      "wgsl-let-spin-loops-end",
      "wgsl-choose-workgroup",
      "wgsl-drop-hints",
      "wgsl-reduce-to-scalars",
      "wgsl-bind-memories",
      "wgsl-lower-positions",
      "canonicalize-control-flow",
      "wgsl-share-active-lanes",
      tidying,
      "wgsl-resolve-pointers",
      tidying,

      "wgsl-shape-accesses",
      "dce",
      "wgsl-place-fences",
      {"wgsl-pipeline-into-cache", [](const ir::Compilation& c) { return c.target.adapter.subgroups_of_32; }},
      "wgsl-lower-accesses",
      "wgsl-resolve-members",

      "wgsl-lower-arithmetic",
      tidying,
      "canonicalize-control-flow",
  };
}

ir::Passes passes() {
  return {
      {"wgsl-lower-matrices",
       "Splits products into calls of the library for single tiles",
       {},
       lower_matrices},
      {"wgsl-let-spin-loops-end",
       "Lets a thread that spins see the others of its group get on",
       {need::inlined, need::settled_anchors},
       [](Compilation& c) {
         let_spin_loops_end(c.kernel, c.target.adapter.subgroups_of_32, c.llvm_passes());
       }},
      {"wgsl-choose-workgroup",
       "Rounds the workgroup up to whole simdgroups if the kernel has SIMD functions",
       {need::inlined},
       [](Compilation& c) {
         c.workgroup = choose_workgroup(c.entry(), c.target.adapter, c.facts.shape.group_size);
       }},
      {"wgsl-drop-hints", "Removes assumptions and their like", {}, drop_hints},
      {"wgsl-reduce-to-scalars",
       "Takes vectors, structs and block moves apart",
       {need::inlined},
       reduce_to_scalars},
      {"wgsl-bind-memories",
       "Turns parameters and variables into offsets into arrays of words",
       {need::inlined, need::own_parameters},
       [](Compilation& c) {
         c.memories = bind_memories(c.kernel, c.facts);
         c.compiled.static_threadgroup_bytes = c.memories.static_threadgroup_bytes;
       }},
      {"wgsl-lower-positions",
       "Works out positions and sizes from the thread's index",
       {need::inlined, chosen_workgroup},
       [](Compilation& c) { lower_positions(c.entry(), c.facts, c.workgroup.thread_count); }},
      {"wgsl-share-active-lanes",
       "Asks only once which lanes are active, for as long as that cannot change",
       {need::canonical_control_flow},
       share_active_lanes},
      {"wgsl-resolve-pointers",
       "Gives each access one memory and an offset",
       {bound_memories, need::no_block_moves, need::scalar_accesses},
       [](Compilation& c) { resolve_pointers(c.kernel, c.memories); }},
      {"wgsl-shape-accesses",
       "Merges neighbouring accesses, and chooses each memory's element",
       {resolved_pointers},
       [](Compilation& c) {
         // Each component of a vector is a location of its own in Vulkan's memory model.
         shape_accesses(c.kernel, c.memories, /*stores_components=*/c.target.processor == "vulkan");
       }},
      {"wgsl-place-fences",
       "Gives each barrier the cheapest fence that orders the accesses around it",
       {chosen_workgroup, resolved_pointers},
       [](Compilation& c) { place_fences(c.kernel, c.memories, c.workgroup.has_subgroups); }},
      {"wgsl-pipeline-into-cache",
       "Loads what the same thread of a later group will",
       {chosen_workgroup, resolved_pointers},
       [](Compilation& c) { pipeline_into_cache(c.entry(), c.memories, c.workgroup.thread_count); }},
      {"wgsl-lower-accesses",
       "Turns loads, stores and atomics into operations on words",
       {resolved_pointers},
       [](Compilation& c) { lower_accesses(c.kernel, c.memories); }},
      {"wgsl-resolve-members",
       "Uses what was put into a struct or an array in place of what is taken out",
       {},
       resolve_members},
      {"wgsl-lower-arithmetic",
       "Leaves arithmetic on floats and on integers of 32 and 64 bits only",
       {need::scalar_accesses},
       lower_arithmetic},
  };
}

void check_limit(const ir::Kernel& kernel, std::uint64_t needed, std::uint64_t limit, std::string_view what) {
  if (needed <= limit) return;
  const Diagnostic diagnostic{
      .location = kernel.signature.location,
      .message = fmt::format("kernel '{}' needs {} {}, but this WebGPU adapter allows {}",
                             kernel.signature.name, needed, what, limit)};
  throw Error(ErrorKind::unsupported, std::vector{diagnostic});
}

std::string launch_note(const CompiledKernel& kernel, const LaunchFacts& facts) {
  const Signature& signature = kernel.signature;
  std::string note = fmt::format(
      "// {:?}, for whole threadgroups of {} threads. `launch` holds, at these offsets:\n"
      "//   {}: threads in the grid, {}: threadgroups, {}: the first threadgroup (three u32 each), {}: "
      "zero\n",
      signature.name, fmt::join(facts.shape.group_size, "x"), offsetof(LaunchHeader, geometry.threads),
      offsetof(LaunchHeader, geometry.groups), offsetof(LaunchHeader, first_group),
      offsetof(LaunchHeader, control));
  for (const auto& [position, parameter, slot] :
       llvm::enumerate(signature.parameters, kernel.arguments.slots)) {
    const std::string place =
        slot.kind == SlotKind::threadgroup
            ? fmt::format("threadgroup_memory, at least {}", kernel.static_threadgroup_bytes)
            : fmt::format("binding {}", wgsl_storage_binding(position));
    note += slot.kind == SlotKind::embedded
                ? fmt::format("//   {}: {} itself\n", slot.offset, parameter.name)
                : fmt::format("//   {}: the offset of {} in {}, a multiple of 16\n", slot.offset,
                              parameter.name, place);
  }
  return note + '\n';
}

void emit(Compilation& c) {
  const ir::Kernel& kernel = c.kernel;
  const WgslAdapter& adapter = c.target.adapter;
  const std::string body = print_statements(kernel, structure(kernel, c.workgroup.has_subgroups));
  Shader shader = print_shader(c.entry().getName().str(), body, c.memories, c.workgroup, adapter);

  CompiledKernel& compiled = c.compiled;
  compiled.code = std::move(shader.text);
  compiled.arguments = c.memories.arguments;
  compiled.bindings.assign(kernel.signature.parameters.size(), BindingAccess::none);
  std::uint32_t storage_buffers = 0;
  for (const Memory* memory : shader.memories) {
    if (memory->kind != Memory::Kind::storage) continue;
    compiled.bindings[memory->parameter] =
        memory->is_written ? BindingAccess::read_write : BindingAccess::read;
    ++storage_buffers;
  }
  if (c.format == CodeFormat::text) {
    compiled.code.insert(0, launch_note(compiled, c.facts));
  } else if (compiled.static_threadgroup_bytes <= max_threadgroup_bytes) {
    // Past that, the runtime has the better message, and emitted code is for an adapter that we do not know.
    check_limit(kernel, c.workgroup.thread_count, adapter.max_threads, "threads in a workgroup");
    check_limit(kernel, shader.workgroup_bytes, adapter.max_workgroup_bytes, "bytes of workgroup memory");
    check_limit(kernel, storage_buffers, adapter.max_storage_buffers, "storage buffers");
  }
}

}  // namespace

const ir::BackEnd& back_end() {
  static const ir::BackEnd wgsl = {
      ir::join({ir::shared_passes(), passes()}),
      ir::join({ir::Steps{"trust-only-elements-in-copies"}, ir::preparation(), order()}),
      ir::start<Compilation>, emit};
  return wgsl;
}

}  // namespace galvan::wgsl
