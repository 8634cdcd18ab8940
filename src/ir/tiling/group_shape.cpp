#include "ir/tiling/group_shape.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "ir/primitives.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {
namespace {

void confine(llvm::CallBase& call, std::uint32_t begin, std::uint32_t end) {
  if (end - begin > 1) return call.addRangeRetAttr({{32, begin}, {32, end}});
  call.replaceAllUsesWith(llvm::ConstantInt::get(call.getType(), begin));
  call.eraseFromParent();
}

}  // namespace

void specialize_groups(Kernel& kernel, const TileFacts& facts) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*kernel.entry))) {
    const auto primitive = primitive_of(instruction);
    if (!primitive) continue;
    auto& call = llvm::cast<llvm::CallBase>(instruction);
    const auto size = [&] { return facts.group_size.at(constant_argument(call, 0)); };
    if (primitive == Primitive::group_size || primitive == Primitive::dispatch_group_size) {
      confine(call, size(), size() + 1);
    } else if (primitive == Primitive::thread_in_group) {
      confine(call, 0, size());
    } else if (primitive == Primitive::thread_index) {
      confine(call, 0, facts.threads());
    } else if (primitive == Primitive::simdgroup_index) {
      confine(call, 0, facts.threads() / simdgroup_width);
    }
  }

  std::size_t next = 0;
  for (auto [parameter, argument] : llvm::zip(kernel.signature.parameters, kernel.entry->args())) {
    if (parameter.space != AddressSpace::threadgroup) continue;
    llvm::GlobalVariable& variable =
        create_variable(*kernel.module, parameter.name, facts.parameter_bytes.at(next++));
    variable.setAlignment(std::max(*variable.getAlign(), llvm::Align(parameter.type.alignment)));
    argument.replaceAllUsesWith(&variable);
  }
}

}  // namespace galvan::ir::tiling
