#include "ir/tiling/origins.h"

#include <llvm/IR/PatternMatch.h>

#include "ir/primitives.h"

namespace galvan::ir::tiling {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned part_bits = 16;

std::int64_t bytes_of(const llvm::Type& type) {
  return static_cast<std::int64_t>(type.getPrimitiveSizeInBits().getFixedValue() / 8);
}

}  // namespace

std::optional<Origin> Origin::of(Value& value, std::int64_t byte, unsigned thread,
                                 const llvm::BasicBlock& block, ThreadValues& values) {
  const llvm::Type& type = *value.getType();
  if (type.getScalarSizeInBits() == 0 || type.getScalarSizeInBits() % part_bits != 0) return std::nullopt;
  if (byte < 0 || byte >= bytes_of(type) || match(&value, m_Zero())) return Origin{};
  auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction || instruction->getParent() != &block) return std::nullopt;
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction)) return Origin{load, thread, byte};

  const auto behind = [&](unsigned operand, std::int64_t at) {
    return of(*instruction->getOperand(operand), at, thread, block, values);
  };
  const auto number = [&](unsigned operand) -> std::optional<std::uint64_t> {
    const auto& numbers = values.of(*instruction->getOperand(operand));
    if (numbers.empty() || !instruction->getOperand(operand)->getType()->isIntegerTy()) return std::nullopt;
    return llvm::cast<llvm::ConstantInt>(numbers[thread])->getLimitedValue();
  };
  if (primitive_of(value) == Primitive::shuffle) {
    const auto lane = number(1);
    if (!lane || *lane >= simdgroup_width) return std::nullopt;
    return of(*instruction->getOperand(0), byte, (thread & ~(simdgroup_width - 1)) | *lane, block, values);
  }
  switch (instruction->getOpcode()) {
    case Instruction::BitCast:
    case Instruction::Freeze:
      return behind(0, byte);
    case Instruction::ZExt:
    case Instruction::Trunc:
      return type.isVectorTy() ? std::nullopt : behind(0, byte);
    case Instruction::Select: {
      const auto condition = number(0);
      return condition ? behind(*condition != 0 ? 1 : 2, byte) : std::nullopt;
    }
    case Instruction::Shl:
    case Instruction::LShr: {
      const auto bits = number(1);
      if (!bits || *bits % part_bits != 0 || *bits >= type.getScalarSizeInBits()) return std::nullopt;
      const auto way = static_cast<std::int64_t>(*bits / 8);
      return behind(0, instruction->getOpcode() == Instruction::Shl ? byte - way : byte + way);
    }
    case Instruction::And: {
      const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(instruction->getOperand(1));
      if (!mask || type.isVectorTy()) return std::nullopt;
      const llvm::APInt part = mask->getValue().extractBits(part_bits, 8 * byte);
      if (part.isZero()) return Origin{};
      return part.isAllOnes() ? behind(0, byte) : std::nullopt;
    }
    case Instruction::Or: {
      const auto first = behind(0, byte);
      const auto second = first ? behind(1, byte) : std::nullopt;
      if (!first || !second || (first->load && second->load)) return std::nullopt;
      return first->load ? first : second;
    }
    case Instruction::ExtractElement: {
      const auto index = number(1);
      const auto* source = llvm::cast<llvm::FixedVectorType>(instruction->getOperand(0)->getType());
      if (!index || *index >= source->getNumElements()) return std::nullopt;
      return behind(0, (static_cast<std::int64_t>(*index) * bytes_of(type)) + byte);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace galvan::ir::tiling
