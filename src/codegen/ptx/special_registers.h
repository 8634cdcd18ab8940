#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <array>

namespace galvan::ptx {

/// For x, y and z.
using Registers = std::array<llvm::Intrinsic::ID, 3>;

inline constexpr Registers thread_registers = {llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                               llvm::Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                               llvm::Intrinsic::nvvm_read_ptx_sreg_tid_z};
inline constexpr Registers block_registers = {llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                              llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                              llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_z};

/// Which of `registers` it reads, if any.
inline std::optional<unsigned> axis_of(const llvm::Value& value, const Registers& registers) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&value);
  const auto* found = call ? llvm::find(registers, call->getIntrinsicID()) : registers.end();
  return found == registers.end() ? std::nullopt : std::optional<unsigned>(found - registers.begin());
}

using Values = llvm::SetVector<const llvm::Value*>;

/// All that is worked out from the group's position.
inline Values values_of_each_group(const llvm::Function& function) {
  Values values;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (axis_of(instruction, block_registers)) values.insert(&instruction);
  }
  for (std::size_t next = 0; next < values.size(); ++next) values.insert_range(values[next]->users());
  return values;
}

}  // namespace galvan::ptx
