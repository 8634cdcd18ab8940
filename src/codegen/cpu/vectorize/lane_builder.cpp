#include "codegen/cpu/vectorize/lane_builder.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/cpu/memory/merge_neighbours.h"
#include "codegen/cpu/memory/shared_runs.h"
#include "ir/matrix/operations.h"
#include "ir/primitives.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::cpu {
namespace {

using llvm::Value;

constexpr unsigned scratch_bytes_for_lane = widest_access;
constexpr unsigned max_scalar_depth = 6;
constexpr unsigned lanes_for_iteration = 4;
/// Each guess adds code, and a kernel with more is unrolled over tiles that are not dense.
constexpr std::size_t max_guessed_strides = 32;
constexpr std::size_t many_shuffles = 64;

/// Those whose lanes lie an unknown way apart.
std::size_t count_in(ir::AddressAnalysis& addresses, llvm::function_ref<bool(llvm::Instruction&)> counts) {
  std::size_t count = 0;
  for (llvm::BasicBlock* block : addresses.tree().blocks()) count += llvm::count_if(*block, counts);
  return count;
}

std::size_t count_strided_accesses(ir::AddressAnalysis& addresses) {
  return count_in(addresses, [&](llvm::Instruction& access) {
    return ir::pointer_operand_index(access) >= 0 &&
           addresses.pattern(*ir::address_of(access).offset).run == 1;
  });
}

bool is_shuffle(const llvm::Instruction& instruction) {
  return ir::primitive_of(instruction) == ir::Primitive::shuffle;
}

unsigned member_count(const llvm::Type* aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements() : aggregate->getArrayNumElements();
}

}  // namespace

LaneBuilder::LaneBuilder(llvm::Function& function, ir::AddressAnalysis& addresses,
                         const ReadBounds& read_bounds, VectorUnit unit)
    : llvm::IRBuilder<>(llvm::BasicBlock::Create(function.getContext(), "entry", &function)),
      addresses_(addresses),
      guesses_strides_(count_strided_accesses(addresses) <= max_guessed_strides),
      has_many_shuffles_(count_in(addresses, is_shuffle) > many_shuffles),
      crowded_blocks_(find_crowded_blocks(addresses)),
      read_bounds_(read_bounds),
      unit_(unit) {}

ir::LanePattern LaneBuilder::access_pattern(Value& offset, unsigned bytes) const {
  const ir::LanePattern known = addresses_.pattern(offset);
  if (known.run > 1 || known.is_from_data || !guesses_strides_) return known;
  ir::LanePattern dense{.run = simdgroup_width, .certain_bits = 0};
  for (unsigned lane = 0; lane < simdgroup_width; ++lane) dense.offsets[lane] = std::int64_t{lane} * bytes;
  return dense;
}

llvm::Type* LaneBuilder::wide(llvm::Type* type) {
  if (const auto matrix = ir::matrix::Type::of(*type))
    return matrix->with_element(wide(matrix->element)).in_ir();
  if (type->isArrayTy())
    return llvm::ArrayType::get(wide(type->getArrayElementType()), type->getArrayNumElements());
  if (!type->isStructTy()) return llvm::FixedVectorType::get(type, simdgroup_width);
  llvm::SmallVector<llvm::Type*> members;
  for (llvm::Type* member : type->subtypes()) members.push_back(wide(member));
  return llvm::StructType::get(type->getContext(), members);
}

Value* LaneBuilder::base(Value* original) {
  if (llvm::isa<llvm::UndefValue>(original)) return llvm::Constant::getNullValue(original->getType());
  return llvm::isa<llvm::Constant>(original) ? original : values_.lookup(original);
}

Value* LaneBuilder::lanes(Value* original) {
  const ir::LaneShape known = shape(original);
  if (known.is_varying) return values_.lookup(original);
  Value* bases = splat(base(original));
  return known.is_uniform() ? bases : CreateAdd(bases, known.offset_vector(original->getType()));
}

Value* LaneBuilder::as_bits(Value* original) {
  if (is_uniform(original)) return CreateSExt(CreateFreeze(base(original)), getInt32Ty());
  Value* vector = lanes(original);
  if (llvm::isa<llvm::Constant>(vector)) return CreateBitCast(CreateFreeze(vector), getInt32Ty());
  const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(vector);
  return cast && cast->getSrcTy()->isIntegerTy() ? CreateFreeze(cast->getOperand(0)) : nullptr;
}

Value* LaneBuilder::in_lane(Value* original, unsigned lane, unsigned depth) {
  const ir::LaneShape known = shape(original);
  if (known.is_uniform()) return base(original);
  if (!known.is_varying) {
    return CreateAdd(base(original), llvm::ConstantInt::getSigned(original->getType(), known.offsets[lane]));
  }
  const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(original);
  if (!operation || operation->isIntDivRem() || depth == max_scalar_depth) {
    return CreateExtractElement(lanes(original), lane);
  }
  Value* left = in_lane(operation->getOperand(0), lane, depth + 1);
  return CreateBinOp(operation->getOpcode(), left, in_lane(operation->getOperand(1), lane, depth + 1));
}

Value* LaneBuilder::follows(Value* integers, const ir::LanePattern& pattern) {
  llvm::SmallVector<int, simdgroup_width> firsts;
  for (unsigned lane = 0; lane < simdgroup_width; ++lane) firsts.push_back(pattern.first_of_run(lane));
  Value* values = CreateFreeze(integers);
  Value* distances =
      ir::LaneShape{.offsets = pattern.offsets}.offset_vector(integers->getType()->getScalarType());
  return CreateIsNull(
      CreateOrReduce(CreateXor(CreateSub(values, distances), CreateShuffleVector(values, firsts))));
}

Value* LaneBuilder::splat(Value* scalar) {
  if (!scalar->getType()->isAggregateType()) return CreateVectorSplat(simdgroup_width, scalar);
  Value* result = llvm::PoisonValue::get(wide(scalar->getType()));
  for (unsigned index = 0; index < member_count(scalar->getType()); ++index) {
    result = CreateInsertValue(result, splat(CreateExtractValue(scalar, index)), index);
  }
  return result;
}

Value* LaneBuilder::to_lanes(Value* bits) {
  return CreateBitCast(bits, wide(getInt1Ty()));
}

Value* LaneBuilder::active_where(Value* condition) {
  // One poison lane would poison the whole integer.
  return CreateAnd(CreateBitCast(CreateFreeze(condition), getInt32Ty()), mask());
}

Value* LaneBuilder::blend(Value* bits, Value* chosen, Value* other) {
  if (!chosen->getType()->isAggregateType()) return CreateSelect(to_lanes(bits), chosen, other);
  Value* result = other;
  for (unsigned index = 0; index < member_count(chosen->getType()); ++index) {
    Value* chosen_member = CreateExtractValue(chosen, index);
    result = CreateInsertValue(result, blend(bits, chosen_member, CreateExtractValue(other, index)), index);
  }
  return result;
}

Value* LaneBuilder::fence(Value* vector) {
  llvm::Type* type = vector->getType();
  llvm::Type* floats = llvm::FixedVectorType::get(getFloatTy(), type->getPrimitiveSizeInBits() / 32);
  return CreateBitCast(CreateArithmeticFence(CreateBitCast(vector, floats), floats), type);
}

llvm::AllocaInst* LaneBuilder::create_variable(llvm::Type* type) {
  llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* LaneBuilder::create_table(llvm::Constant* contents) {
  auto* table = new llvm::GlobalVariable(*GetInsertBlock()->getModule(), contents->getType(), true,
                                         llvm::GlobalValue::PrivateLinkage, contents);
  table->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  return table;
}

Value* LaneBuilder::scratch(unsigned index) {
  llvm::AllocaInst*& memory = scratch_.at(index);
  if (!memory) {
    memory = create_variable(llvm::ArrayType::get(getInt8Ty(), simdgroup_width * scratch_bytes_for_lane));
    memory->setAlignment(llvm::Align(64));
  }
  return memory;
}

llvm::BasicBlock* LaneBuilder::create_block(const llvm::Twine& name) {
  return llvm::BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

void LaneBuilder::when(Value* condition, llvm::function_ref<void()> body) {
  if (const auto* decided = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    if (decided->isOne()) body();
    return;
  }
  llvm::BasicBlock* taken = create_block("taken");
  llvm::BasicBlock* after = create_block("after");
  CreateCondBr(condition, taken, after);
  SetInsertPoint(taken);
  body();
  CreateBr(after);
  SetInsertPoint(after);
}

void LaneBuilder::unless(Value* likely_condition, llvm::function_ref<void()> rare) {
  if (likely_condition == getTrue()) return;
  llvm::BasicBlock* rare_block = create_block("rare");
  llvm::BasicBlock* after = create_block("after");
  CreateCondBr(likely_condition, after, rare_block,
               llvm::MDBuilder(getContext()).createLikelyBranchWeights());
  SetInsertPoint(rare_block);
  rare();
  CreateBr(after);
  SetInsertPoint(after);
}

llvm::SmallVector<Value*, 4> LaneBuilder::choose(Value* likely_condition, Side usual, Side rare) {
  if (const auto* decided = llvm::dyn_cast<llvm::ConstantInt>(likely_condition)) {
    return decided->isOne() ? usual() : rare();
  }
  llvm::BasicBlock* usual_block = create_block("usual");
  llvm::BasicBlock* rare_block = create_block("rare");
  llvm::BasicBlock* after = create_block("after");
  CreateCondBr(likely_condition, usual_block, rare_block,
               llvm::MDBuilder(getContext()).createLikelyBranchWeights());
  llvm::SmallVector<Value*, 4> results;
  for (const auto& [block, side] : {std::pair(usual_block, usual), std::pair(rare_block, rare)}) {
    SetInsertPoint(block);
    for (const auto& [index, value] : llvm::enumerate(side())) {
      if (index == results.size()) results.push_back(llvm::PHINode::Create(value->getType(), 2, "", after));
      llvm::cast<llvm::PHINode>(results[index])->addIncoming(value, GetInsertBlock());
    }
    CreateBr(after);
  }
  SetInsertPoint(after);
  return results;
}

Value* LaneBuilder::choose_one(Value* likely_condition, llvm::function_ref<Value*()> usual,
                               llvm::function_ref<Value*()> rare) {
  using Values = llvm::SmallVector<Value*, 4>;
  return choose(likely_condition, [&] { return Values{usual()}; }, [&] { return Values{rare()}; }).front();
}

void LaneBuilder::for_each_lane(Value* bits, llvm::function_ref<void(Value*)> body) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(bits);
  const bool is_full = known && known->isAllOnesValue();
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* round = create_block("lane");
  llvm::BasicBlock* after = create_block("after");
  CreateBr(round);
  SetInsertPoint(round);
  // A mask of the lanes to come, or where that is all of them, their number.
  llvm::PHINode* remaining = CreatePHI(getInt32Ty(), 2);
  Value* rest = nullptr;
  if (is_full) {
    for (unsigned lane = 0; lane < lanes_for_iteration; ++lane)
      body(CreateSub(getInt32(simdgroup_width + lane), remaining));
    rest = CreateSub(remaining, getInt32(lanes_for_iteration));
  } else {
    body(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, remaining, getTrue()));
    rest = CreateAnd(remaining, CreateSub(remaining, getInt32(1)));
  }
  remaining->addIncoming(is_full ? getInt32(simdgroup_width) : bits, before);
  remaining->addIncoming(rest, GetInsertBlock());
  CreateCondBr(CreateIsNotNull(rest), round, after);
  SetInsertPoint(after);
}

Value* LaneBuilder::map_lanes(llvm::ArrayRef<Value*> originals,
                              llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> body) {
  const llvm::Align alignment(64);
  for (const auto& [index, original] : llvm::enumerate(originals)) {
    if (!is_uniform(original)) CreateAlignedStore(lanes(original), scratch(index + 1), alignment);
  }
  llvm::Type* result_type = nullptr;
  for_each_lane(mask(), [&](Value* lane) {
    llvm::SmallVector<Value*, 3> operands;
    for (const auto& [index, original] : llvm::enumerate(originals)) {
      llvm::Type* type = original->getType();
      operands.push_back(is_uniform(original) ? base(original)
                                              : CreateLoad(type, CreateGEP(type, scratch(index + 1), lane)));
    }
    if (Value* result = body(operands)) {
      result_type = result->getType();
      CreateStore(result, CreateGEP(result_type, scratch(0), lane));
    }
  });
  return result_type ? CreateAlignedLoad(wide(result_type), scratch(0), alignment) : nullptr;
}

}  // namespace galvan::cpu
