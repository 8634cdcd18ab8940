#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// Spares the conversions in a sum of halves times small integers, as in a quantised dot product. The bits of
/// an integer under 2^24 are those of a float 2^149 times smaller. So the halves are scaled up, and the sum
/// back. A half's range is so narrow that nothing on the way overflows or underflows, and no bit of the
/// result changes.
void scale_integer_sums(llvm::Function& function);

}  // namespace galvan::ptx
