#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// Lowers the native maths primitives, and conversions that one instruction can do.
void lower_arithmetic(llvm::Function& function);

}  // namespace galvan::ptx
