#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/arguments.h"

namespace galvan {

inline constexpr std::size_t cpu_scratch_alignment = 128;

/// So many bytes behind any threadgroup variable or parameter can be read. Few indices can reach further, so
/// few reads need a test.
inline constexpr std::uint64_t cpu_threadgroup_window = 256 * 1024;

/// Of `cpu_service::read_block`, so that loads can be put off past the tests of later ones.
inline constexpr unsigned cpu_kept_copies = 32;

inline constexpr ArgumentConvention cpu_arguments = {.has_bounds = true};

/// The driver's functions that generated code calls. Memory of the launch is what is bound to it, and the
/// calling thread's own threadgroup and private memory; for reading, also the rest of those allocations and
/// the kernel's constants.
namespace cpu_service {
/// `{i64, i64} (ptr, i32 writes)`: as in ir/analysis/memory_bounds.h.
inline constexpr const char* range_around = "galvan.range_around";
/// `ptr (ptr, i64 bytes)`: the same address, or that of a copy, with zeros for the bytes that are no memory
/// of the launch. A copy lasts for `cpu_kept_copies` calls.
inline constexpr const char* read_block = "galvan.read_block";
/// `void (ptr packed, ptr base, ptr offsets, i32 mask, i32 words, i32 bytes, i32 offset_bits)`: reads in that
/// way for each lane, as in codegen/cpu/memory/lane_copies.h.
inline constexpr const char* read_lanes = "galvan.read_lanes";
/// `void (i32 site)`: fails the launch, and does not return.
inline constexpr const char* stray_write = "galvan.stray_write";
/// `void (i32 site, ptr, i64 bytes)`: the same, unless those bytes are memory of the launch.
inline constexpr const char* check_write = "galvan.check_write";
/// `void ()`: does not return if the launch is to stop.
inline constexpr const char* poll = "galvan.poll";
}  // namespace cpu_service

/// How the CPU driver calls generated code. One call runs the groups `[first_group, first_group + count)`,
/// numbered with x fastest.
///
/// - `arguments` is the argument block.
/// - `frames` has `CompiledKernel::frame_bytes` for each simdgroup of a group of `Geometry::group_size`.
/// - It and `threadgroup_memory` belong to the calling thread, and are aligned to `cpu_scratch_alignment`.
///
/// Code for `LaunchFacts::lanes_in_one_row` starts a new simdgroup with each row of a group. That is Metal's
/// packing if every group's width is a multiple of 32 or the group is one row, and it cannot be told from
/// Metal's unless the kernel `observes_simdgroups`. A group then has `rows * ceil(width / 32)` simdgroups.
using CpuEntry = void (*)(const std::byte* arguments, std::uint64_t first_group, std::uint64_t count,
                          std::byte* threadgroup_memory, std::byte* frames);

}  // namespace galvan
