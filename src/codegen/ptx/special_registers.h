#pragma once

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

}  // namespace galvan::ptx
