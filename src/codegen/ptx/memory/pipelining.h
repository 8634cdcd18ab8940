#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ir {
class PassRunner;
}  // namespace galvan::ir

/// NVIDIA's policies for ir/transforms/software_pipelining.h.
namespace galvan::ptx {

/// Keeps data on its way from memory while threads compute or wait at barriers, by asking the L2 cache for it
/// early. Beside a load outside any loop, a thread asks for what the same thread of a later group will load.
/// `LaunchHeader::look_ahead` says which group.
void pipeline_into_cache(llvm::Function& function);

struct LoopFacts {
  /// They leave room for few groups, and so get more registers for their loads.
  bool has_large_tiles = false;
  /// As in ir::PipelinePolicy.
  bool meets_at_barriers = false;
};

/// A loop that fills threadgroup memory, waits at a barrier and then computes has nothing to do while its
/// loads are on their way. This starts them an iteration early, in front of that barrier. It merges
/// neighbouring loads first, so their alignment must be settled.
void pipeline_into_registers(llvm::Function& function, ir::PassRunner& passes, const LoopFacts& facts);

}  // namespace galvan::ptx
