#pragma once

namespace llvm {
class CallInst;
class Function;
class Instruction;
}  // namespace llvm

namespace galvan::ir {

/// Puts an empty piece of assembly in front of it, which no access may pass.
llvm::CallInst* order_accesses_at(llvm::Instruction& point);

/// LLVM's code generators compare each access of a block with all the others that it might pass. In a block
/// with very many, this orders them at every few hundred. It goes last.
void order_long_blocks(llvm::Function& function);

}  // namespace galvan::ir
