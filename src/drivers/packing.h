#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "abi/arguments.h"
#include "drivers/driver.h"

/// Fills in the block of abi/arguments.h.
namespace galvan::driver {

template <typename T>
void put(std::byte* block, std::size_t offset, const T& value) {
  std::memcpy(block + offset, &value, sizeof value);
}

/// Writes the header, the slots and the bounds into the `layout.size` bytes at `block`. Inline bytes that the
/// block does not embed get the address 0, and go to `place(position, bytes)`.
template <typename Place>
void pack_arguments(const ArgumentLayout& layout, const LaunchHeader& header,
                    std::span<const Argument> arguments, std::byte* block, Place place) {
  put(block, 0, header);
  // Copies, since the compiler must assume that a write to the block changes the layout.
  const bool has_pointers = layout.addressing == Addressing::pointers;
  const ArgumentSlot* const slots = layout.slots.data();
  std::byte* const bounds = layout.bounds ? block + *layout.bounds : nullptr;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const ArgumentSlot slot = slots[position];
    const auto put_bound = [&](std::uint64_t size) {
      if (bounds != nullptr) put(bounds, position * sizeof size, size);
    };
    const auto put_address = [&](std::uint64_t address) {
      has_pointers ? put(block, slot.offset, address)
                   : put(block, slot.offset, static_cast<std::uint32_t>(address));
    };
    const Argument& argument = arguments[position];
    const auto* const buffer = std::get_if<BufferArgument>(&argument);
    if (slot.before != 0) put(block, slot.before, buffer != nullptr ? buffer->before : std::uint64_t{0});
    if (buffer != nullptr) {
      put_address(has_pointers ? buffer->address() : buffer->offset);
      put_bound(buffer->size);
    } else if (const auto* const part = std::get_if<ThreadgroupArgument>(&argument)) {
      put_address(part->offset);
      put_bound(part->size);
    } else {
      const std::span<const std::byte> bytes = std::get<BytesArgument>(argument).bytes;
      put_bound(bytes.size());
      if (slot.kind == SlotKind::embedded) {
        std::memcpy(block + slot.offset, bytes.data(), bytes.size());
      } else {
        put_address(0);
        place(position, bytes);
      }
    }
  }
}

/// What a block points to but does not hold, for a driver to put into one area of memory.
class StagedBytes {
 public:
  struct Piece {
    /// Of its address in the block.
    std::uint32_t slot;
    /// Into the area.
    std::uint32_t offset;
    std::uint32_t size;
  };

  /// Of the area and of each piece. It is a power of two.
  explicit StagedBytes(std::uint32_t alignment) : alignment_(alignment) {}

  /// No bytes are no piece.
  void add(std::uint32_t slot, std::span<const std::byte> bytes);

  std::span<const Piece> pieces() const { return pieces_; }
  /// Of the area. A multiple of its alignment.
  std::uint32_t size() const { return size_; }

  void copy_to(std::byte* area) const;
  /// Writes the pieces' addresses into the block.
  void relocate(std::byte* block, std::uint64_t area_address) const;

 private:
  std::uint32_t alignment_;
  std::uint32_t size_ = 0;
  llvm::SmallVector<Piece, 4> pieces_;
  /// With no padding between the pieces.
  llvm::SmallVector<std::byte, 64> bytes_;
};

}  // namespace galvan::driver
