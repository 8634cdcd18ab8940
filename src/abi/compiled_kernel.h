#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/arguments.h"
#include "abi/stray_write.h"
#include "galvan/signature.h"
#include "model/launch.h"

namespace galvan {

enum class Architecture { cpu, ptx, wgsl, amdgpu };

/// What WGSL code may count on. The defaults hold in every browser.
struct WgslAdapter {
  /// Compute shaders have subgroup operations, and their subgroups are always 32 wide.
  bool subgroups_of_32 = false;
  /// `fma` rounds once, which WGSL does not promise. If not, the code works it out with integers.
  bool fuses_multiply_add = false;
  /// `pack2x16float` rounds to the nearest even half, which WGSL does not promise either.
  bool packs_nearest_halves = false;
  std::uint32_t max_threads = 256;
  std::uint32_t max_workgroup_bytes = 16384;
  std::uint32_t max_storage_buffers = 8;
};

struct Target {
  Architecture architecture = Architecture::cpu;
  /// `sm_90`, `gfx942`, or a processor such as `x86-64-v3`. Empty means this machine's processor.
  std::string processor;
  WgslAdapter adapter;
};

enum class CodeFormat { loadable, text };

/// Function constants by name, each as the bytes of its declared type.
using ConstantValues = std::map<std::string, std::vector<std::byte>>;

/// The kernel's name in the IR. Generated code exports it as abi/symbol.h says.
inline constexpr const char* entry_symbol = "galvan_kernel";

enum class BindingAccess { none, read, read_write };

struct CompiledKernel {
  /// Holds only the parameters that the function constants leave switched on. The code takes them in this
  /// order.
  Signature signature;
  /// An object file, a code object or PTX; assembly, if text was asked for.
  std::string code;
  /// The kernel's own threadgroup variables, a multiple of 16. Launch-sized threadgroup memory follows them.
  std::uint32_t static_threadgroup_bytes = 0;
  /// CPU: the memory that each simdgroup needs for private arrays and for values that outlive a barrier.
  std::uint64_t frame_bytes = 0;
  /// CPU: where the private arrays end in a frame.
  std::uint64_t private_bytes = 0;
  /// CPU: the most that a simdgroup does, in about a nanosecond each. None if a loop may take long.
  std::optional<std::uint64_t> most_work;
  ArgumentLayout arguments;
  /// The kernel uses SIMD functions, lane or simdgroup numbers, or threadgroup memory. If not, a device may
  /// deal threads to lanes as it likes.
  bool observes_simdgroups = true;
  /// The back end would make use of `TileFacts`.
  bool can_grow_tiles = false;
  /// The launch must have so many times fewer groups.
  Fusion fusion = no_fusion;
  /// WGSL: for each parameter, how the code declares the storage buffer at that parameter's binding.
  std::vector<BindingAccess> bindings;
  /// Code that meets a stray write reports its position here.
  std::vector<WriteSite> write_sites;
};

}  // namespace galvan
