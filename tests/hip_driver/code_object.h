#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace stand_in {

struct KernelArgument {
  std::string kind;
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator==(const KernelArgument&) const = default;
};

/// What ROCm's loader reads of a code object with one kernel. LLVM's "User Guide for AMDGPU Backend" has the
/// format.
struct CodeObject {
  /// Such as "amdgcn-amd-amdhsa--gfx942".
  std::string target;
  int version = 0;
  std::vector<std::string> defined_symbols;
  std::vector<std::string> undefined_symbols;

  std::string kernel;
  std::string descriptor_symbol;
  /// Hidden ones included.
  std::vector<KernelArgument> arguments;
  std::size_t argument_bytes = 0;
  unsigned wave_width = 0;
  unsigned max_threads = 0;
  unsigned static_shared_bytes = 0;
  bool has_dynamic_stack = false;
};

/// Throws unless `image` is a linked code object for AMD's HSA, with one kernel.
CodeObject read_code_object(const std::byte* image);

}  // namespace stand_in
