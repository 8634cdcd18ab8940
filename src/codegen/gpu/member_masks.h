#pragma once

#include <vector>

#include "codegen/gpu/hardware.h"
#include "model/launch.h"

namespace galvan::gpu {

struct MaskedCall {
  llvm::CallInst* call;
  /// The lanes that make the call together, in the hardware's order.
  llvm::Value* members;
};

struct MemberMasks {
  std::vector<MaskedCall> calls;
  /// Lanes that share a program counter may skip a threadgroup barrier that others of them run.
  bool has_divergent_barriers = false;
};

/// Works out, as plain data, which lanes meet at each convergent call. The hardware cannot tell: NVIDIA's
/// lanes do not run in step, and AMD's meet wherever the optimiser has left the call.
///
/// Where lanes may part on the way to such a call, the control flow is rebuilt in the order of its
/// ControlTree: each lane notes where it branches to, and all pass a ballot in front of each node. A
/// threadgroup barrier must be run by every lane that has not returned, so the lanes that would skip one
/// escort the others through its node, and run nothing else there.
///
/// The function's control flow must be canonical, and its entry block must only hold variables and branch on.
MemberMasks make_member_masks(llvm::Function& function, const Hardware& hardware, const LaunchFacts& facts);

}  // namespace galvan::gpu
