#include "drivers/cuda/kernel_launch.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "drivers/cuda/program.h"
#include "model/ptx_abi.h"
#include "support/arithmetic.h"

namespace galvan::driver::cuda {
namespace {

constexpr Extent max_grid = {0x7FFFFFFF, 0xFFFF, 0xFFFF};
// A multiprocessor holds at most 32 blocks, so smaller ones do not fill it.
constexpr std::uint32_t fewest_block_threads = 64;

using ParameterBlock = std::array<std::byte, max_ptx_block_bytes>;

template <typename T>
void put(ParameterBlock& block, std::size_t offset, const T& value) {
  std::memcpy(block.data() + offset, &value, sizeof value);
}

// The way to a block that starts soon after this one ends; blocks start in order, x fastest. The data of a
// launch that fills the GPU only a few times may well be in the cache, so that gets a way that leads out of
// the grid.
Extent look_ahead(const Extent& groups, std::uint32_t resident_blocks) {
  constexpr std::uint64_t fewest_waves = 8;
  std::uint64_t blocks_per_step = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (blocks_per_step * groups[axis] >= fewest_waves * resident_blocks) {
      Extent way{};
      way[axis] = divide_rounding_up(std::uint64_t{resident_blocks} * 3 / 2, blocks_per_step);
      return way;
    }
    blocks_per_step *= groups[axis];
  }
  return max_grid;
}

void put_arguments(ParameterBlock& block, const PtxBlockLayout& layout, std::span<const Argument> arguments,
                   Stage stage) {
  std::vector<std::byte> staged;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> staged_slots;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const PtxSlot slot = layout.slots[index];
    if (slot.embedded) {
      std::ranges::copy(argument.bytes, block.begin() + slot.offset);
    } else if (argument.bytes.empty()) {
      put(block, slot.offset, (argument.memory ? argument.memory->address() : 0) + argument.offset);
    } else {
      staged.resize(round_up(staged.size(), staging_alignment));
      staged_slots.emplace_back(slot.offset, staged.size());
      staged.insert(staged.end(), argument.bytes.begin(), argument.bytes.end());
    }
  }
  if (staged.empty()) return;
  const Address base = stage(staged);
  for (const auto& [slot_offset, offset] : staged_slots) put(block, slot_offset, base + offset);
}

}  // namespace

void for_each_kernel_call(const Context& context, const Program& program, const Launch& launch, Stage stage,
                          llvm::function_ref<void(const KernelCall&)> call) {
  const auto& ptx = static_cast<const PtxProgram&>(program);
  alignas(ptx_block_alignment) ParameterBlock block;
  put_arguments(block, ptx.layout(), launch.arguments, stage);

  const Extent& group_size = launch.geometry.group_size;
  const Extent& groups = launch.geometry.groups;
  const std::uint32_t block_threads = group_size[0] * group_size[1] * group_size[2];
  const Extent shape = ptx.block_has_group_shape() ? group_size : Extent{block_threads, 1, 1};
  const FunctionHandle function = ptx.function_for(block_threads);
  const Extent ahead =
      look_ahead(groups, context.resident_threads() / std::max(block_threads, fewest_block_threads));
  void* parameter = block.data();

  for (std::uint64_t z = 0; z < groups[2]; z += max_grid[2]) {
    for (std::uint64_t y = 0; y < groups[1]; y += max_grid[1]) {
      for (std::uint64_t x = 0; x < groups[0]; x += max_grid[0]) {
        const Extent first = {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
                              static_cast<std::uint32_t>(z)};
        const auto count = [&](int axis) { return std::min(groups[axis] - first[axis], max_grid[axis]); };
        put(block, 0, PtxHeader{launch.geometry, first, ahead});
        call({function, {count(0), count(1), count(2)}, shape, launch.threadgroup_bytes, &parameter});
      }
    }
  }
}

}  // namespace galvan::driver::cuda
