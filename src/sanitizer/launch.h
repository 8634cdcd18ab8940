#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "abi/textures.h"
#include "galvan/sanitizer.h"
#include "model/launch.h"
#include "sanitizer/written_bytes.h"

namespace galvan::sanitizer {

using Contents = BufferContents;

/// Memory that buffers lie in, or an argument's inline bytes. Blocks do not overlap.
struct Block {
  /// As kernels see it: below 2^47.
  std::uint64_t address = 0;
  std::span<std::byte> bytes;
  bool is_buffer = true;
  /// The launch fills this in, also if it throws.
  WrittenBytes written;
  /// The same for reads, writes, atomic reads and atomic writes, unless it is left empty.
  std::vector<WrittenBytes> accessed;
};

/// What a parameter is bound to: a range of a block, or for threadgroup memory only a size.
struct Argument {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  Contents contents = Contents::unknown;
  /// Of a texture.
  textures::Layout layout;
  /// The bytes of the range that lie before `address`, and that `size` leaves out.
  std::uint64_t before = 0;
};

struct Launch {
  Geometry geometry;
  /// One for each parameter of the signature.
  std::span<const Argument> arguments;
  /// Those of the arguments, and those that the kernel reaches through pointers stored in memory.
  std::span<Block> blocks;
  /// For errors.
  std::string_view label;
};

}  // namespace galvan::sanitizer
