#pragma once

namespace llvm {
class CallBase;
class Instruction;
class Value;
}  // namespace llvm

namespace galvan::ir {
class ControlTree;
}  // namespace galvan::ir

namespace galvan::cpu {

class LaneBuilder;

/// Finds the operands of 8x8 products whose lanes load a whole block of memory between them, by rows or by
/// columns, as simdgroup_load does and as kernels do by hand. Each pair of loads becomes one call. Addresses
/// must have been split. `lanes_in_one_row` is as in LaunchFacts.
void find_tile_loads(const ir::ControlTree& tree, bool lanes_in_one_row);

bool is_tile_load(const llvm::Instruction& instruction);

llvm::Value* widen_tile_load(LaneBuilder& builder, llvm::CallBase& call);

}  // namespace galvan::cpu
