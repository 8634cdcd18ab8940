#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "galvan/signature.h"
#include "model/launch.h"

/// All generated code takes its arguments in one block of bytes:
///
///     LaunchHeader | a slot for each parameter | FaultRecord | the bounds of each parameter
///
/// A code generator lays the block out by its target's `ArgumentConvention`, and a driver fills it in
/// (drivers/packing.h). A new kind of parameter is a `SlotKind`. A new hidden argument is a member of the
/// header if every launch has it, and otherwise an optional part, like the fault record.
namespace galvan {

/// The block's alignment, and the most that an embedded argument can have.
inline constexpr std::uint32_t argument_block_alignment = 16;

struct LaunchHeader {
  Geometry geometry;
  /// On a GPU, added to the group's index. A grid beyond the device's limits takes several launches.
  Extent first_group{};
  /// PTX: a group prefetches for the group whose index is this much higher, or twice that, if there is one.
  Extent look_ahead{};
  /// PTX has the bits of `launch_control` here. For WGSL it is 0, and the code passes floats through it, so
  /// that a shader compiler cannot rearrange their sums.
  std::uint32_t control = 0;
};

/// What code that cannot call its driver needs to stop at a stray write.
struct FaultRecord {
  /// The address of the launch's own word of host memory, which starts as 0. A thread that stops puts one
  /// more than the position of its write site there.
  std::uint64_t report;
  /// The address of the indirect buffers' `IndirectRange`s, which are in order and do not overlap.
  std::uint64_t indirect_ranges;
  std::uint32_t indirect_count;
};

struct IndirectRange {
  std::uint64_t begin;
  std::uint64_t end;
};

enum class SlotKind : std::uint8_t {
  /// The address of a buffer, or of inline bytes that the driver has put into memory.
  buffer,
  /// Inline bytes themselves, at most `inline_capacity` of them.
  embedded,
  /// An offset into threadgroup memory, as wide as an address.
  threadgroup,
};

struct ArgumentSlot {
  SlotKind kind = SlotKind::buffer;
  std::uint32_t offset = 0;
  /// Where the block has, in 64 bits, how many bytes the kernel may reach before the address. Only blocks
  /// with bounds have that, and only for buffers: with all textures too, CUDA's would be too large. Or else
  /// 0.
  std::uint32_t before = 0;
};

enum class Addressing : std::uint8_t {
  /// An address has 64 bits.
  pointers,
  /// An address is a 32-bit offset into the allocation, which the driver binds apart from the block.
  bindings,
};

struct ArgumentLayout {
  Addressing addressing = Addressing::pointers;
  /// One for each parameter.
  std::vector<ArgumentSlot> slots;
  /// Where these parts start, if the block has them.
  std::optional<std::uint32_t> fault_record;
  std::optional<std::uint32_t> bounds;
  std::uint32_t size = 0;

  /// Where the block has the size in bytes, in 64 bits, of the argument at `position`.
  std::uint32_t bound_of(std::size_t position) const { return *bounds + position * sizeof(std::uint64_t); }
};

/// All that differs between the blocks of two targets.
struct ArgumentConvention {
  Addressing addressing = Addressing::pointers;
  bool has_fault_record = false;
  bool has_bounds = false;
  /// No argument is embedded that would make the block larger.
  std::uint32_t max_bytes = 0;
  /// Embedded arguments start at a multiple of this, and the block's size is one.
  std::uint32_t granule = 1;
};

/// Embeds those of `embeddable` that fit. It has the form of `LaunchFacts::inline_arguments`.
ArgumentLayout lay_out_arguments(const Signature& signature, const ArgumentConvention& convention,
                                 std::uint32_t embeddable = 0);

}  // namespace galvan
