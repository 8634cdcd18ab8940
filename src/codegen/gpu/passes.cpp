#include "codegen/gpu/passes.h"

#include "codegen/gpu/library_maths.h"
#include "codegen/gpu/memory_accesses.h"
#include "codegen/gpu/memory_order.h"
#include "ir/analysis/used_primitives.h"
#include "ir/machine.h"
#include "ir/needs.h"
#include "ir/passes.h"
#include "ir/primitives.h"

namespace galvan::gpu {
namespace {

namespace need = ir::need;

void bind(Compilation& c) {
  c.bound = bind_arguments(c.kernel, c.facts, c.dialect.convention);
  c.compiled.static_threadgroup_bytes = c.bound.static_threadgroup_bytes;
  c.compiled.arguments = c.bound.layout;
  c.compiled.observes_simdgroups = ir::observes_simdgroups(c.entry());
}

// The optimiser would move these as it likes.
const ir::Need lowered_simd_functions = {
    "barriers and SIMD functions lowered", [](const ir::Compilation& c) {
      return need::find_in_entry(c, [](const llvm::Instruction& instruction) {
        return ir::is_convergent_call(instruction) &&
               ir::primitive_of(instruction) != ir::Primitive::matrix_product;
      });
    }};

}  // namespace

Compilation::Compilation(Input input, const Dialect& dialect)
    : ir::Compilation(std::move(input)), dialect(dialect), limits(*kernel.context) {}

void Compilation::carry(ir::Notes& notes) {
  ir::Compilation::carry(notes);
  notes("bound_arguments", bound);
  limits.carry(notes);
}

std::string Compilation::emit_code(CodeFormat as) {
  limits.update(entry());
  return ir::emit_code(module(), *machine, as);
}

const ir::Need bound_arguments = {
    "arguments bound to a parameter block", [](const ir::Compilation& c) {
      const llvm::Function& entry = c.entry();
      return need::entry_unless(c, entry.arg_size() == 1 && entry.getArg(0)->hasPointeeInMemoryValueAttr());
    }};

ir::Passes shared_passes() {
  const ir::Passes own = {
      {"gpu-refuse-library-maths",
       "Refuses the operations that LLVM would leave to a C library",
       {need::inlined},
       [](Compilation& c) { refuse_library_maths(c.kernel, c.dialect.name); }},
      {"gpu-mark-read-only-loads",
       "Marks the loads from distinct buffers that the kernel never writes",
       {need::inlined, need::own_parameters},
       [](Compilation& c) {
         if (c.facts.distinct_buffers) mark_read_only_loads(c.kernel);
       }},
      {"gpu-pin-acquires", "Keeps later loads behind each acquire", {need::inlined}, pin_acquires},
      {"gpu-pin-releases",
       "Keeps a lock's release in its spin loop through the optimiser and the assembler",
       {need::inlined, need::settled_anchors},
       pin_releases},
      {"gpu-bind-arguments",
       "Makes the entry a kernel that takes one block of parameters",
       {need::inlined, need::own_parameters},
       bind},
      {"gpu-join-threadgroup-memory",
       "Puts variables and parameters into the launch's shared memory",
       {bound_arguments},
       [](Compilation& c) { join_threadgroup_memory(c.module(), c.bound); }},
      {"gpu-avoid-double-rounding",
       "Rounds the half and bfloat operations that the target lacks only once",
       {},
       [](Compilation& c) { ir::avoid_double_rounding(c.entry(), c.narrow_instructions); }},
      {"gpu-narrow-atomic-scopes",
       "Gives atomics the scope of the threadgroup or the device",
       {need::inlined},
       [](Compilation& c) {
         narrow_atomic_scopes(c.entry(), c.dialect.threadgroup_scope, c.dialect.device_scope);
       }},
      {"gpu-fence-ordered-updates",
       "Turns an ordered read-modify-write into a relaxed one between fences",
       {},
       fence_ordered_updates},
      {"gpu-optimize",
       "Runs LLVM's O3, but for the passes that would be slow at this size",
       {need::retargeted, lowered_simd_functions},
       [](Compilation& c) {
         c.limits.update(c.entry());
         c.run("default<O3>");
       }},
      {"gpu-trust-only-scalar-alignment",
       "Leaves no access claiming more alignment than its elements have",
       {},
       trust_only_scalar_alignment},
  };
  return ir::join({ir::shared_passes(), own});
}

}  // namespace galvan::gpu
