#pragma once

#include <cstdint>

namespace llvm {
class Module;
class Value;
}  // namespace llvm

namespace galvan::ir {

struct Kernel;

/// Clang starts `threadgroup float* sides[] = {a, b}` as a copy of a constant, but those addresses are known
/// only in the running kernel. This makes stores of such copies.
void store_threadgroup_addresses(llvm::Module& module);

/// Replaces the prepared kernel's threadgroup variables with offsets from `base`, a pointer in
/// `threadgroup_space` that is a parameter of the entry or a global. Returns their size, rounded up to 16.
std::uint32_t place_threadgroup_variables(Kernel& kernel, llvm::Value& base);

}  // namespace galvan::ir
