#include "ir/tiling/accesses.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "ir/analysis/objects_behind.h"
#include "ir/kernel.h"
#include "ir/primitives.h"
#include "ir/transforms/simple_accesses.h"

namespace galvan::ir::tiling {
namespace {

/// `mem_device | mem_threadgroup`.
constexpr unsigned all_memory = 3;

bool is_buffer(const llvm::Value* object) {
  return object->getType()->getPointerAddressSpace() == device_space;
}

}  // namespace

bool Access::is_in_buffer() const {
  return llvm::all_of(objects_behind(*pointer), is_buffer);
}

bool Access::may_be_in_buffer() const {
  return llvm::any_of(objects_behind(*pointer), is_buffer);
}

bool Access::shows_its_variables() const {
  return llvm::all_of(objects_behind(*pointer), [](const llvm::Value* object) {
    return llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(object) || is_buffer(object);
  });
}

bool Access::is_private() const {
  return llvm::all_of(objects_behind(*pointer), llvm::IsaPred<llvm::AllocaInst>);
}

llvm::SmallVector<Access, 2> accesses_of(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::LoadInst>(instruction))
    return {{&instruction.getOperandUse(0), false, access_size(instruction)}};
  if (llvm::isa<llvm::StoreInst>(instruction))
    return {{&instruction.getOperandUse(1), true, access_size(instruction)}};
  auto* move = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
  if (!move) return {};
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(move->getLength());
  const auto bytes = length ? std::optional(length->getZExtValue()) : std::nullopt;
  llvm::SmallVector<Access, 2> accesses;
  if (llvm::isa<llvm::MemTransferInst>(move)) accesses.push_back({&move->getArgOperandUse(1), false, bytes});
  accesses.push_back({&move->getArgOperandUse(0), true, bytes});
  return accesses;
}

bool is_threadgroup_barrier(const llvm::Instruction& instruction) {
  return primitive_of(instruction) == Primitive::threadgroup_barrier;
}

bool is_barrier(const llvm::Instruction& instruction) {
  return is_threadgroup_barrier(instruction) || primitive_of(instruction) == Primitive::simdgroup_barrier;
}

void create_barrier(llvm::Instruction& place) {
  llvm::IRBuilder<> builder(&place);
  builder.CreateCall(declare(*place.getModule(), Primitive::threadgroup_barrier),
                     builder.getInt32(all_memory));
}

}  // namespace galvan::ir::tiling
