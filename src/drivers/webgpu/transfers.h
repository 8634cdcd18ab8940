#pragma once

#include <cstddef>
#include <span>

#include "drivers/webgpu/shader.h"
#include "drivers/webgpu/stream.h"

namespace galvan::driver::webgpu {

/// Moves any range of bytes, in the stream's order. WebGPU's own commands move only whole words, and only
/// between two buffers.
class Transfers {
 public:
  explicit Transfers(Stream& stream);

  void copy(BufferView from, std::uint64_t from_offset, BufferView to, std::uint64_t to_offset,
            std::uint64_t size);
  void fill(BufferView buffer, std::uint64_t offset, std::uint64_t size, std::byte value);
  void write(BufferView buffer, std::uint64_t offset, std::span<const std::byte> bytes);
  /// Waits for all work so far.
  void read(BufferView buffer, std::uint64_t offset, std::span<std::byte> bytes);

 private:
  /// The words that hold a range. It starts in them at `offset % 4`.
  GpuBuffer copy_words_around(BufferView buffer, std::uint64_t offset, std::uint64_t size, Flags usage);
  /// Byte i of the range gets byte `from_offset + i * step` of `from`.
  void move_bytes(BufferView from, std::uint32_t from_offset, std::uint32_t step, BufferView to,
                  std::uint32_t to_offset, std::uint32_t size);

  Stream& stream_;
  Context& context_;
  const Shader byte_mover_;
};

}  // namespace galvan::driver::webgpu
