#include "drivers/gpu/kernel_launch.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "drivers/gpu/program.h"
#include "model/gpu_abi.h"
#include "support/arithmetic.h"

namespace galvan::driver::gpu {
namespace {

using ParameterBlock = std::array<std::byte, max_parameter_bytes>;

template <typename T>
void put(ParameterBlock& block, std::size_t offset, const T& value) {
  std::memcpy(block.data() + offset, &value, sizeof value);
}

void put_arguments(ParameterBlock& block, const ParameterLayout& layout, std::span<const Argument> arguments,
                   Stage stage) {
  std::vector<std::byte> staged;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> staged_slots;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const ArgumentSlot slot = layout.slots[index];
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

void for_each_kernel_call(const Program& program, const Launch& launch, Stage stage,
                          llvm::function_ref<void(const KernelCall&)> call) {
  const auto& code = static_cast<const BlockProgram&>(program);
  alignas(parameter_alignment) ParameterBlock block;
  put_arguments(block, code.layout(), launch.arguments, stage);

  const Extent& groups = launch.geometry.groups;
  const Extent shape = code.block_for(launch.geometry.group_size);
  const LaunchPlan plan = code.plan(groups, shape);
  void* parameter = block.data();

  for (std::uint64_t z = 0; z < groups[2]; z += plan.max_grid[2]) {
    for (std::uint64_t y = 0; y < groups[1]; y += plan.max_grid[1]) {
      for (std::uint64_t x = 0; x < groups[0]; x += plan.max_grid[0]) {
        const Extent first = {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
                              static_cast<std::uint32_t>(z)};
        const auto count = [&](int axis) {
          return std::min(groups[axis] - first[axis], plan.max_grid[axis]);
        };
        put(block, 0, LaunchHeader{launch.geometry, first, plan.look_ahead});
        call({plan.function, {count(0), count(1), count(2)}, shape, launch.threadgroup_bytes, &parameter});
      }
    }
  }
}

}  // namespace galvan::driver::gpu
