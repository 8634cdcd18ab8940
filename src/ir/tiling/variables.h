#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>

namespace galvan::ir::tiling {

inline constexpr std::uint64_t variable_alignment = 16;

/// Bytes of threadgroup memory. Reports know a variable by its name, up to the first dot.
llvm::GlobalVariable& create_variable(llvm::Module& module, const llvm::Twine& name, std::uint64_t bytes);
/// For a part or a copy of `original`.
llvm::GlobalVariable& create_variable(llvm::GlobalVariable& original, std::uint64_t bytes);

/// Null unless it is a threadgroup variable.
llvm::GlobalVariable* as_variable(const llvm::Value* value);
std::uint64_t size_of(const llvm::GlobalVariable& variable);
/// Of all threadgroup variables that are in use.
std::uint64_t threadgroup_bytes(llvm::Module& module);

}  // namespace galvan::ir::tiling
