#include "codegen/cpu/slices/slice_vectors.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "codegen/cpu/vectorize/lane_builder.h"
#include "model/launch.h"

namespace galvan::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;
using Slices = llvm::SmallVector<Value*, 4>;

bool is_mask(const Value& value) {
  return value.getType()->isIntOrIntVectorTy(1);
}

bool is_splat(const Value* value) {
  return llvm::isa<llvm::ShuffleVectorInst>(value) && llvm::getSplatValue(value);
}

/// The integer that a mask was cast from, or null.
Value* bits_behind(Value& vector) {
  auto* cast = llvm::dyn_cast<llvm::BitCastInst>(&vector);
  return cast && is_mask(vector) && cast->getSrcTy()->isIntegerTy() ? cast->getOperand(0) : nullptr;
}

llvm::Type* slice_type(const Value& value, unsigned count) {
  return llvm::FixedVectorType::get(value.getType()->getScalarType(), length_of(&value) / count);
}

bool is_elementwise(const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return llvm::isTriviallyVectorizable(call->getIntrinsicID()) ||
           call->getIntrinsicID() == llvm::Intrinsic::arithmetic_fence;
  }
  // A gather takes narrow indices only if it sees them being extended.
  if (llvm::isa<llvm::CastInst>(instruction)) {
    return instruction.getOperand(0)->getType()->isVectorTy() &&
           !llvm::all_of(instruction.users(), llvm::IsaPred<llvm::GetElementPtrInst>);
  }
  return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::SelectInst,
                   llvm::FreezeInst>(instruction);
}

class Slicer {
 public:
  Slicer(llvm::Function& function, const VectorUnit& unit)
      : function_(function),
        register_bits_(32 * unit.floats),
        has_masks_(unit.has_masks),
        builder_(function.getContext()) {}

  SliceStarts run() {
    llvm::removeUnreachableBlocks(function_);
    llvm::SmallVector<Instruction*> originals;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_))
      llvm::append_range(originals, llvm::make_pointer_range(*block));
    for (Instruction* original : originals) {
      builder_.SetInsertPoint(original);
      if (Slices slices = slice(*original); !slices.empty()) replaced_[original] = std::move(slices);
    }
    for (Instruction* original : originals) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(original); phi && replaced_.contains(phi)) fill(*phi);
    }
    erase_replaced();
    return std::move(starts_);
  }

 private:
  /// How many registers it fills, or 1 if they cannot share it evenly.
  unsigned registers_of(Value& value) const {
    if (!llvm::isPowerOf2_32(length_of(&value))) return 1;
    // A mask is as wide as what it was made from, which mostly has 32 bits.
    if (is_mask(value)) {
      if (has_masks_) return 1;
      const auto found = replaced_.find(&value);
      if (found != replaced_.end()) return found->second.size();
      return llvm::isa<llvm::CmpInst>(value) ? 1 : std::max(32 * length_of(&value) / register_bits_, 1U);
    }
    const std::uint64_t bits = value.getType()->getPrimitiveSizeInBits();
    return llvm::isPowerOf2_64(bits) ? std::max<unsigned>(bits / register_bits_, 1) : 1;
  }

  /// Nothing, if it stays whole.
  Slices slice(Instruction& whole) {
    if (auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&whole)) return slice_shuffle(*shuffle);
    unsigned count = registers_of(whole);
    for (Value* operand : whole.operand_values()) count = std::max(count, registers_of(*operand));
    if (count == 1) return {};
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&whole);
        load && load->isSimple() && !is_mask(whole))
      return each(count, [&](unsigned index) { return slice_access(whole, whole, index, count); });
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&whole);
        store && store->isSimple() && !is_mask(*whole.getOperand(0))) {
      return each(count,
                  [&](unsigned index) { return slice_access(whole, *whole.getOperand(0), index, count); });
    }
    if (llvm::isa<llvm::InsertElementInst, llvm::ExtractElementInst>(whole))
      return slice_element(whole, count);
    if (llvm::isa<llvm::PHINode>(whole))
      return each(count, [&](unsigned) { return builder_.CreatePHI(slice_type(whole, count), 2); });
    if (llvm::isa<llvm::BitCastInst>(whole) && whole.getType()->isIntegerTy() &&
        is_mask(*whole.getOperand(0)))
      return {bits_of(*whole.getOperand(0), count)};
    const auto divides = [&](const Value* value) { return length_of(value) % count == 0; };
    if (length_of(&whole) == 0 || !is_elementwise(whole) || !divides(&whole) ||
        !llvm::all_of(whole.operand_values(), divides))
      return {};
    return each(count, [&](unsigned index) { return slice_elementwise(whole, index, count); });
  }

  Slices each(unsigned count, llvm::function_ref<Value*(unsigned index)> make) {
    Slices slices;
    for (unsigned index = 0; index < count; ++index) {
      slices.push_back(make(index));
      if (auto* made = llvm::dyn_cast<Instruction>(slices.back()))
        starts_[made] = index * simdgroup_width / count;
    }
    return slices;
  }

  Value* slice_elementwise(Instruction& whole, unsigned index, unsigned count) {
    llvm::SmallVector<Value*> operands;
    for (Value* operand : whole.operand_values())
      operands.push_back(length_of(operand) == 0 ? operand : part_of(*operand, index, count));
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&whole)) {
      operands.pop_back();
      Instruction* part =
          builder_.CreateIntrinsic(slice_type(whole, count), call->getIntrinsicID(), operands);
      part->copyIRFlags(&whole);
      return part;
    }
    // LLVM would narrow all three to choose between masks.
    if (llvm::isa<llvm::SelectInst>(whole) && is_mask(whole)) {
      const unsigned length = length_of(&whole) / count;
      llvm::Type* wide = llvm::FixedVectorType::get(builder_.getIntNTy(register_bits_ / length), length);
      return builder_.CreateIsNeg(builder_.CreateSelect(operands[0], builder_.CreateSExt(operands[1], wide),
                                                        builder_.CreateSExt(operands[2], wide)));
    }
    Instruction* part = whole.clone();
    part->mutateType(slice_type(whole, count));
    for (const auto& [place, operand] : llvm::enumerate(operands)) part->setOperand(place, operand);
    return builder_.Insert(part);
  }

  Value* slice_access(Instruction& whole, Value& data, unsigned index, unsigned count) {
    const std::uint64_t offset = std::uint64_t{index} * register_bits_ / 8;
    Value* pointer =
        builder_.CreatePtrAdd(llvm::getLoadStorePointerOperand(&whole), builder_.getInt64(offset));
    const llvm::Align alignment = llvm::commonAlignment(llvm::getLoadStoreAlignment(&whole), offset);
    Instruction* part = nullptr;
    if (&data == &whole) {
      part = builder_.CreateAlignedLoad(slice_type(data, count), pointer, alignment);
    } else {
      part = builder_.CreateAlignedStore(part_of(data, index, count), pointer, alignment);
    }
    part->copyMetadata(whole, {llvm::LLVMContext::MD_nontemporal, llvm::LLVMContext::MD_alias_scope,
                               llvm::LLVMContext::MD_noalias});
    return part;
  }

  Slices slice_element(Instruction& whole, unsigned count) {
    Value& vector = *whole.getOperand(0);
    const auto* place = llvm::dyn_cast<llvm::ConstantInt>(whole.getOperand(whole.getNumOperands() - 1));
    if (!place || place->uge(length_of(&vector)) || llvm::any_of(whole.users(), is_splat)) return {};
    const auto [own, within] =
        std::div(static_cast<int>(place->getZExtValue()), static_cast<int>(length_of(&vector) / count));
    if (llvm::isa<llvm::ExtractElementInst>(whole))
      return {builder_.CreateExtractElement(part_of(vector, own, count), within)};
    Slices slices;
    for (unsigned index = 0; index < count; ++index) slices.push_back(part_of(vector, index, count));
    slices[own] = builder_.CreateInsertElement(slices[own], whole.getOperand(1), within);
    return slices;
  }

  /// It stays whole if some register of the result draws on more than two.
  Slices slice_shuffle(llvm::ShuffleVectorInst& whole) {
    const unsigned count = registers_of(whole);
    const unsigned source_count = registers_of(*whole.getOperand(0));
    if (is_mask(whole) || count * source_count == 1 || is_splat(&whole)) return {};
    const unsigned length = length_of(&whole) / count;
    const int source_length = static_cast<int>(length_of(whole.getOperand(0)) / source_count);
    struct Part {
      llvm::SmallVector<unsigned, 2> sources;
      llvm::SmallVector<int> mask;
    };
    llvm::SmallVector<Part, 4> parts(count);
    for (const auto& [place, element] : llvm::enumerate(whole.getShuffleMask())) {
      auto& [sources, mask] = parts[place / length];
      mask.push_back(element);
      if (element < 0) continue;
      if (!llvm::is_contained(sources, element / source_length)) sources.push_back(element / source_length);
      if (sources.size() > 2) return {};
      mask.back() = element % source_length +
                    (std::cmp_equal(sources.front(), element / source_length) ? 0 : source_length);
    }
    Slices slices;
    for (const auto& [sources, mask] : parts) {
      const auto source = [&](unsigned place) -> Value* {
        if (place >= sources.size())
          return llvm::PoisonValue::get(slice_type(*whole.getOperand(0), source_count));
        return part_of(*whole.getOperand(sources[place] / source_count), sources[place] % source_count,
                       source_count);
      };
      Value* first = source(0);
      slices.push_back(llvm::ShuffleVectorInst::isIdentityMask(mask, source_length)
                           ? first
                           : builder_.CreateShuffleVector(first, source(1), mask));
    }
    return slices;
  }

  Value* bits_of(Value& mask, unsigned count) {
    const unsigned length = length_of(&mask) / count;
    Value* all = nullptr;
    for (unsigned index = 0; index < count; ++index) {
      Value* bits = builder_.CreateBitCast(part_of(mask, index, count), builder_.getIntNTy(length));
      bits = builder_.CreateZExt(bits, builder_.getIntNTy(length_of(&mask)));
      all = all ? builder_.CreateOr(all, builder_.CreateShl(bits, std::uint64_t{index} * length)) : bits;
    }
    return all;
  }

  /// One of `count` equal parts, however the vector itself was cut.
  Value* part_of(Value& vector, unsigned index, unsigned count) {
    const auto found = replaced_.find(&vector);
    if (is_splat(&vector)) return short_splat(vector, count);
    if (Value* bits = bits_behind(vector); bits && count > 1 && !has_masks_)
      return spread(*bits, index, count);
    const Slices slices = found == replaced_.end() ? Slices{&vector} : found->second;
    if (slices.size() == count) return slices[index];
    if (const unsigned each = slices.size() / count; each != 0)
      return llvm::concatenateVectors(builder_,
                                      llvm::ArrayRef(slices).slice(std::size_t{index} * each, each));
    const unsigned parts = count / slices.size();
    const unsigned length = length_of(&vector) / count;
    return builder_.CreateShuffleVector(slices[index / parts],
                                        llvm::createSequentialMask(index % parts * length, length, 0));
  }

  /// LLVM would take a part out of the whole mask bit by bit.
  Value* spread(Value& bits, unsigned index, unsigned count) {
    const unsigned length = bits.getType()->getIntegerBitWidth() / count;
    llvm::IntegerType* element = builder_.getIntNTy(std::max(register_bits_ / length, length));
    llvm::SmallVector<llvm::Constant*> own_bits;
    for (unsigned place = 0; place < length; ++place)
      own_bits.push_back(builder_.getInt(llvm::APInt::getOneBitSet(element->getBitWidth(), place)));
    Value* own = llvm::ConstantVector::get(own_bits);
    Value* part =
        builder_.CreateZExtOrTrunc(builder_.CreateLShr(&bits, std::uint64_t{index} * length), element);
    return builder_.CreateICmpEQ(builder_.CreateAnd(builder_.CreateVectorSplat(length, part), own), own);
  }

  /// All parts of a splat are one register.
  Value* short_splat(Value& vector, unsigned count) {
    Value*& splat = splats_[{&vector, count}];
    if (!splat)
      splat = llvm::IRBuilder<>(llvm::cast<Instruction>(&vector))
                  .CreateVectorSplat(length_of(&vector) / count, llvm::getSplatValue(&vector));
    return splat;
  }

  void fill(llvm::PHINode& whole) {
    const Slices slices = replaced_.lookup(&whole);
    for (const auto& [index, slice] : llvm::enumerate(slices)) {
      auto* phi = llvm::cast<llvm::PHINode>(slice);
      for (llvm::BasicBlock* from : whole.blocks()) {
        builder_.SetInsertPoint(from->getTerminator());
        // A block may come twice, and must then bring the same value.
        phi->addIncoming(phi->getBasicBlockIndex(from) >= 0
                             ? phi->getIncomingValueForBlock(from)
                             : part_of(*whole.getIncomingValueForBlock(from), index, slices.size()),
                         from);
      }
    }
  }

  void erase_replaced() {
    for (Value* whole : replaced_.keys()) llvm::cast<Instruction>(whole)->dropAllReferences();
    for (const auto& [key, slices] : replaced_) {
      auto* whole = llvm::cast<Instruction>(key);
      if (!whole->use_empty()) {
        builder_.SetInsertPoint(*whole->getInsertionPointAfterDef());
        whole->replaceAllUsesWith(slices.size() == 1 ? slices.front()
                                                     : llvm::concatenateVectors(builder_, slices));
      }
      whole->eraseFromParent();
    }
  }

  llvm::Function& function_;
  unsigned register_bits_;
  bool has_masks_;
  llvm::IRBuilder<> builder_;
  llvm::MapVector<Value*, Slices> replaced_;
  std::map<std::pair<const Value*, unsigned>, Value*> splats_;
  SliceStarts starts_;
};

}  // namespace

SliceStarts slice_vectors(llvm::Function& function, const VectorUnit& unit) {
  return Slicer(function, unit).run();
}

}  // namespace galvan::cpu
