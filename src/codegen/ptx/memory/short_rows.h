#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace galvan::ptx {

/// For a loop of a few iterations along a thread's own elements: loads them all in front of it, stores the
/// results behind it, and asks for it to be unrolled. The accesses can then merge, whatever branches lie
/// between the elements. The loop must read only what nothing writes, and have one store at most.
void gather_short_rows(llvm::Function& function);

}  // namespace galvan::ptx
