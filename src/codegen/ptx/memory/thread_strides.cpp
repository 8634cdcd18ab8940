#include "codegen/ptx/memory/thread_strides.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/gpu/launch_values.h"
#include "codegen/ptx/special_registers.h"

namespace galvan::ptx {
namespace {

using namespace llvm::PatternMatch;

constexpr unsigned index_bits = 32;

std::optional<std::uint64_t> factor_in(const ir::LinearForm& form, unsigned axis) {
  for (const auto& [value, factor] : form.terms) {
    if (axis_of(*value, thread_registers) == axis) return factor;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ThreadStride> ThreadStride::of(llvm::Value& address, unsigned axis, ir::LinearForms& forms) {
  const ir::LinearForm form = forms.of(address, index_bits);
  if (const auto bytes = factor_in(form, axis)) return ThreadStride{.bytes = *bytes};
  for (const auto& [value, factor] : form.terms) {
    if (!match(value, m_Mul(m_Value(), m_Value())) || value->getType()->getScalarSizeInBits() < index_bits)
      continue;
    const auto* product = llvm::cast<llvm::Instruction>(value);
    for (const unsigned side : {0, 1}) {
      const auto steps = factor_in(forms.of(*product->getOperand(side), index_bits), axis);
      const ir::LinearForm other = forms.of(*product->getOperand(1 - side), index_bits);
      if (steps && other.terms.size() == 1 && other.constant == 0 &&
          other.terms[0].value->getType()->isIntegerTy() && gpu::parameter_offset(*other.terms[0].value))
        return ThreadStride{other.terms[0].value, factor * *steps * other.terms[0].factor};
    }
  }
  return std::nullopt;
}

}  // namespace galvan::ptx
