#pragma once

#include <llvm/IR/Attributes.h>
#include <llvm/IR/CallingConv.h>

#include <cstdint>

#include "ir/kernel.h"
#include "model/launch.h"

namespace galvan::gpu {

/// How a target declares a kernel whose one parameter points to a block of bytes.
struct KernelConvention {
  llvm::CallingConv::ID calling_convention;
  unsigned block_address_space;
  /// `ByVal` or `ByRef`.
  llvm::Attribute::AttrKind block_passing;
};

struct BoundArguments {
  std::uint32_t embedded_arguments = 0;
  std::uint32_t static_threadgroup_bytes = 0;
};

/// Replaces the prepared entry with a kernel that takes its arguments as model/gpu_abi.h says. The new
/// entry block holds only variables and the loads of the arguments.
BoundArguments bind_arguments(ir::Kernel& kernel, const LaunchFacts& facts,
                              const KernelConvention& convention);

}  // namespace galvan::gpu
