#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace llvm {
class Loop;
}  // namespace llvm

namespace galvan::ir {

class AddressAnalysis;

/// What a back end decides about software pipelining: which loads are worth starting early, where, and with
/// which instruction. Whether that is allowed, and at which address, is for `pipeline_loads`.
class PipelinePolicy {
 public:
  /// Where the data waits. Each has its own condition and its own rewrite in `pipeline_loads`, and so would
  /// copies into a ring of threadgroup tiles.
  enum class Destination {
    /// The load stays, and `prefetch` asks for its future address, which need not be valid.
    cache,
    /// The load itself moves into the iteration before, if there is a next one. For loops only.
    registers,
  };

  /// What an instruction is to an address that is worked out ahead of time.
  enum class Role { thread_position, group_position, launch_value, arithmetic, unknown };

  using Loads = llvm::ArrayRef<llvm::LoadInst*>;

  /// Loads that start together in front of `place`, which they dominate. For `registers`, it lies in one of
  /// `blocks_of_every_iteration`.
  struct Batch {
    llvm::Instruction* place = nullptr;
    llvm::SmallVector<llvm::LoadInst*> loads;
  };
  using Schedule = std::vector<Batch>;

  struct LaterGroup {
    llvm::Value* position = nullptr;
    llvm::Value* exists = nullptr;
  };

  virtual ~PipelinePolicy() = default;

  virtual Destination destination() const { return Destination::cache; }
  /// All threads of a group reach each barrier, so a write that a load may see is on a way to that load.
  virtual bool meets_at_barriers() const { return false; }
  /// By default, whatever may run anywhere is arithmetic.
  virtual Role role_of(llvm::Instruction& instruction) const;
  virtual bool takes(const llvm::Loop& /*loop*/) const { return false; }
  virtual bool takes(llvm::LoadInst& load) const = 0;

  /// Chooses among a loop's own loads whose addresses in the next iteration are known. Those of one block
  /// come together, and in order.
  virtual Schedule schedule_iterations(const llvm::Loop& /*loop*/, Loads /*loads*/,
                                       AddressAnalysis& /*addresses*/) {
    return {};
  }

  /// Whether a thread asks for what the same thread of a later group will load.
  virtual bool looks_across_groups() const { return false; }
  /// Chooses among the loads outside loops that have an address of their own in each thread of each group, so
  /// that their data is unlikely to be in the cache already.
  virtual Schedule schedule_groups(Loads /*loads*/, AddressAnalysis& /*addresses*/) { return {}; }
  /// For an instruction whose role is `group_position`.
  virtual LaterGroup later_group(llvm::IRBuilder<>& builder, llvm::Instruction& position) const {
    return {&position, builder.getFalse()};
  }

  virtual void prefetch(llvm::IRBuilder<>& /*builder*/, llvm::Value* /*address*/,
                        llvm::Value* /*is_wanted*/) const {}
};

/// Starts loads before they are needed: in a loop those of the next iteration, and elsewhere those of a later
/// threadgroup. A loop with no preheader keeps its loads out of `registers`.
void pipeline_loads(llvm::Function& function, PipelinePolicy& policy);

/// Whether `policy` would schedule any load.
bool has_loads_to_pipeline(llvm::Function& function, PipelinePolicy& policy);

/// The blocks that run exactly once in each whole iteration, in order. None unless the loop has one latch.
llvm::SmallVector<llvm::BasicBlock*> blocks_of_every_iteration(const llvm::Loop& loop,
                                                               AddressAnalysis& addresses);

}  // namespace galvan::ir
