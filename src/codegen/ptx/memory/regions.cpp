#include "codegen/ptx/memory/regions.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <cstddef>

#include "codegen/gpu/launch_values.h"
#include "ir/analysis/objects_behind.h"
#include "ir/analysis/source_names.h"

namespace galvan::ptx {
namespace {

using llvm::Value;

unsigned space_of(const Value& pointer) {
  return pointer.getType()->getPointerAddressSpace();
}

unsigned space_of(const Region& region) {
  return region.variable ? space_of(*region.variable) : ir::device_space;
}

std::uint64_t size_of_variable(const Value& variable) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&variable))
    return global->getDataLayout().getTypeAllocSize(global->getValueType());
  const auto& own = llvm::cast<llvm::AllocaInst>(variable);
  return own.getAllocationSize(own.getDataLayout()).value_or(llvm::TypeSize::getZero());
}

/// `bool (ranges, count, address, length)`: a binary search for a range that holds those bytes.
llvm::Function& range_search(llvm::Module& module) {
  constexpr const char* name = "galvan_is_in_ranges";
  if (llvm::Function* known = module.getFunction(name)) return *known;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* wide = builder.getInt64Ty();
  llvm::Type* word = builder.getInt32Ty();
  llvm::Function& search = *llvm::Function::Create(
      llvm::FunctionType::get(builder.getInt1Ty(), {builder.getPtrTy(ir::device_space), word, wide, wide},
                              false),
      llvm::GlobalValue::InternalLinkage, name, module);
  const auto new_block = [&] { return llvm::BasicBlock::Create(module.getContext(), "", &search); };
  llvm::BasicBlock* entry = new_block();
  llvm::BasicBlock* round = new_block();
  llvm::BasicBlock* step = new_block();
  llvm::BasicBlock* done = new_block();
  Value* address = search.getArg(2);

  builder.SetInsertPoint(entry);
  builder.CreateBr(round);
  builder.SetInsertPoint(round);
  llvm::PHINode* low = builder.CreatePHI(word, 2);
  llvm::PHINode* high = builder.CreatePHI(word, 2);
  // Of the last range so far that begins at or before the address.
  llvm::PHINode* end = builder.CreatePHI(wide, 2);
  low->addIncoming(builder.getInt32(0), entry);
  high->addIncoming(search.getArg(1), entry);
  end->addIncoming(builder.getInt64(0), entry);
  builder.CreateCondBr(builder.CreateICmpULT(low, high), step, done);

  builder.SetInsertPoint(step);
  Value* middle = builder.CreateLShr(builder.CreateAdd(low, high), 1);
  llvm::Type* pair = llvm::ArrayType::get(wide, 2);
  Value* range = builder.CreateLoad(pair, builder.CreateGEP(pair, search.getArg(0), middle));
  Value* is_before = builder.CreateICmpULE(builder.CreateExtractValue(range, 0), address);
  low->addIncoming(builder.CreateSelect(is_before, builder.CreateAdd(middle, builder.getInt32(1)), low),
                   step);
  high->addIncoming(builder.CreateSelect(is_before, high, middle), step);
  end->addIncoming(builder.CreateSelect(is_before, builder.CreateExtractValue(range, 1), end), step);
  builder.CreateBr(round);

  builder.SetInsertPoint(done);
  builder.CreateRet(builder.CreateICmpULE(
      search.getArg(3), builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, end, address)));
  return search;
}

/// `before` is null for memory that starts at the offset 0.
Value* leaves(llvm::IRBuilder<>& builder, Value* offset, Value* length, Value* size, Value* before) {
  auto* known_length = llvm::dyn_cast<llvm::ConstantInt>(length);
  auto* known_size = llvm::dyn_cast<llvm::ConstantInt>(size);
  if (known_length && known_size && known_length->getZExtValue() <= known_size->getZExtValue())
    return builder.CreateICmpUGT(
        offset, builder.CreateZExtOrTrunc(builder.CreateSub(size, length), offset->getType()));
  if (!known_length || !llvm::isUInt<30>(known_length->getZExtValue()))
    offset = builder.CreateSExt(offset, length->getType());
  // Only signs are tested, which takes the GPU one instruction for all three.
  Value* last_start = builder.CreateTrunc(builder.CreateSub(size, length), offset->getType());
  Value* signs = builder.CreateOr(before ? builder.CreateAdd(offset, before) : offset,
                                  builder.CreateSub(last_start, offset));
  if (signs->getType() == length->getType() && !known_length) signs = builder.CreateOr(signs, length);
  return builder.CreateIsNeg(signs);
}

}  // namespace

Regions::Regions(const ir::Kernel& kernel, const gpu::BoundArguments& bound) : layout_(bound.layout) {
  for (const auto& [position, slot] : llvm::enumerate(layout_.slots)) {
    if (slot.kind == SlotKind::buffer) shared_.push_back({.parameter = position});
  }
  for (const gpu::ThreadgroupPart& part : bound.threadgroup_parts) {
    if (part.global) shared_.push_back({part.global, part.parameter});
  }
  for (llvm::GlobalVariable& variable : kernel.module->globals()) {
    if (variable.getAddressSpace() != ir::threadgroup_space && !variable.isConstant())
      shared_.push_back({.variable = &variable});
  }
}

std::optional<Region> Regions::region_of(Value& object) const {
  if (llvm::isa<llvm::AllocaInst>(object)) return Region{.variable = &object};
  const auto slot = gpu::parameter_offset(object);
  const auto found = llvm::find_if(shared_, [&](const Region& region) {
    return region.variable ? region.variable == &object
                           : region.parameter && layout_.slots[*region.parameter].offset == slot;
  });
  return found == shared_.end() ? std::nullopt : std::optional(*found);
}

std::optional<Reach> Regions::reach_of(Value& pointer) const {
  const auto objects = ir::objects_behind(&pointer);
  if (llvm::all_of(objects, llvm::IsaPred<llvm::AllocaInst>)) return std::nullopt;
  Reach reach;
  for (const Value* object : objects) {
    if (llvm::isa<llvm::ConstantPointerNull, llvm::UndefValue>(object)) continue;
    const auto region = region_of(const_cast<Value&>(*object));
    if (region && !llvm::is_contained(reach.regions, *region)) reach.regions.push_back(*region);
    reach.is_unknown |= !region;
  }
  if (!reach.is_unknown) return reach;
  reach.regions = shared_;
  if (space_of(pointer) != ir::thread_space)
    std::erase_if(reach.regions, [&](const Region& region) { return space_of(region) != space_of(pointer); });
  reach.is_unknown = space_of(pointer) != ir::threadgroup_space;
  return reach;
}

WriteSite Regions::site_of(const llvm::Instruction& write, const Reach& reach) const {
  WriteSite site{.location = ir::location_of(write)};
  if (reach.is_unknown) return site;
  for (const Region& region : reach.regions) {
    if (region.parameter) {
      site.parameters.push_back(*region.parameter);
    } else if (region.variable) {
      site.variables.push_back(ir::source_name(*region.variable));
    }
  }
  llvm::sort(site.parameters);
  return site;
}

bool Regions::is_surely_inside(Value& pointer, std::uint64_t length, const Reach& reach,
                               llvm::ScalarEvolution& evolution) {
  if (reach.is_unknown || reach.regions.size() != 1 || reach.regions.front().parameter) return false;
  Value& variable = *reach.regions.front().variable;
  const std::uint64_t size = size_of_variable(variable);
  if (length > size || pointer.getType() != variable.getType()) return false;
  const llvm::SCEV* offset =
      evolution.getMinusSCEV(evolution.getSCEV(&pointer), evolution.getSCEV(&variable));
  return !llvm::isa<llvm::SCEVCouldNotCompute>(offset) &&
         evolution.getUnsignedRangeMax(offset).ule(size - length);
}

// The hardware uses only the low half of an address in threadgroup memory.
Value* Regions::offset_in(llvm::IRBuilder<>& builder, Value& pointer, const Region& region) const {
  llvm::IntegerType* type = builder.getIntNTy(space_of(pointer) == ir::threadgroup_space ? 32 : 64);
  Value* offset = llvm::ConstantInt::get(type, 0);
  Value* base = &pointer;
  while (auto* step = llvm::dyn_cast<llvm::GEPOperator>(base)) {
    Value* part = llvm::emitGEPOffset(&builder, builder.GetInsertBlock()->getDataLayout(), step, true);
    offset = builder.CreateAdd(builder.CreateTrunc(part, type), offset);
    base = step->getPointerOperand();
  }
  const std::uint32_t slot = region.parameter ? layout_.slots[*region.parameter].offset : 0;
  if (region_of(*base) != region) {
    Value* start = region.variable ? region.variable
                                   : gpu::read_parameter(builder, builder.getPtrTy(ir::device_space), slot);
    offset = builder.CreateSub(
        builder.CreatePtrToInt(&pointer, type),
        builder.CreatePtrToInt(builder.CreateAddrSpaceCast(start, pointer.getType()), type));
  }
  return region.variable && region.parameter
             ? builder.CreateSub(offset, gpu::read_parameter(builder, type, slot))
             : offset;
}

Value* Regions::size_of(llvm::IRBuilder<>& builder, const Region& region) const {
  if (!region.parameter) return builder.getInt64(size_of_variable(*region.variable));
  return gpu::read_parameter(builder, builder.getInt64Ty(), layout_.bound_of(*region.parameter));
}

Value* Regions::is_outside(llvm::IRBuilder<>& builder, Value& pointer, std::int64_t start, Value* length,
                           const Reach& reach) const {
  Value* outside = builder.CreateIsNotNull(length);
  const auto require = [&](Value* condition) {
    outside = outside == builder.getTrue() ? condition : builder.CreateAnd(outside, condition);
  };
  for (const Region& region : reach.regions) {
    // No cast leads from one named space to another.
    if (space_of(pointer) != ir::thread_space && space_of(region) != ir::thread_space &&
        space_of(pointer) != space_of(region))
      continue;
    Value* offset = offset_in(builder, pointer, region);
    offset = builder.CreateAdd(offset, llvm::ConstantInt::getSigned(offset->getType(), start, true));
    const std::uint32_t place = region.parameter ? layout_.slots[*region.parameter].before : 0;
    Value* before = place != 0 ? gpu::read_parameter(builder, builder.getInt64Ty(), place) : nullptr;
    require(leaves(builder, offset, length, size_of(builder, region), before));
  }
  if (!reach.is_unknown) return outside;

  const auto read = [&](llvm::Type* type, std::size_t member) {
    return gpu::read_parameter(builder, type, *layout_.fault_record + member);
  };
  Value* address = builder.CreatePtrToInt(&pointer, builder.getInt64Ty());
  require(builder.CreateNot(
      builder.CreateCall(&range_search(*builder.GetInsertBlock()->getModule()),
                         {read(builder.getPtrTy(ir::device_space), offsetof(FaultRecord, indirect_ranges)),
                          read(builder.getInt32Ty(), offsetof(FaultRecord, indirect_count)),
                          builder.CreateAdd(address, builder.getInt64(start)), length})));
  if (space_of(pointer) == ir::thread_space)
    require(builder.CreateNot(builder.CreateIntrinsic(llvm::Intrinsic::nvvm_isspacep_local, {&pointer})));
  return outside;
}

}  // namespace galvan::ptx
