#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// A warp that reads or writes a column touches 32 lines. Where an access runs along the group's y and not
/// its x, as in a transpose, this gives each warp a patch of 8 by 4 threads instead of a row of 32. Strides
/// that the launch gives are tested as the kernel starts. The kernel must not observe its simdgroups.
void deal_patches(llvm::Function& function);

}  // namespace galvan::ptx
