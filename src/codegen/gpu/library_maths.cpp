#include "codegen/gpu/library_maths.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <array>

namespace galvan::gpu {
namespace {

namespace intrinsic = llvm::Intrinsic;

constexpr std::array<intrinsic::ID, 20> float_instructions = {
    intrinsic::fabs,       intrinsic::copysign,   intrinsic::sqrt,    intrinsic::fma,
    intrinsic::fmuladd,    intrinsic::floor,      intrinsic::ceil,    intrinsic::trunc,
    intrinsic::rint,       intrinsic::nearbyint,  intrinsic::round,   intrinsic::roundeven,
    intrinsic::minnum,     intrinsic::maxnum,     intrinsic::minimum, intrinsic::maximum,
    intrinsic::minimumnum, intrinsic::maximumnum, intrinsic::ldexp,   intrinsic::arithmetic_fence};

}  // namespace

void refuse_library_maths(const ir::Kernel& kernel, std::string_view back_end) {
  for (const llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
    if (instruction.getOpcode() == llvm::Instruction::FRem)
      ir::refuse(kernel, instruction, fmt::format("__builtin_fmod on {}", back_end));
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call && call->getType()->isFPOrFPVectorTy() &&
        !llvm::is_contained(float_instructions, call->getIntrinsicID())) {
      const llvm::StringRef name = intrinsic::getBaseName(call->getIntrinsicID()).rsplit('.').second;
      ir::refuse(kernel, instruction, fmt::format("__builtin_{} on {}", name.str(), back_end));
    }
  }
}

}  // namespace galvan::gpu
