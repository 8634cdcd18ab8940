#include "drivers/gpu/kernel_launch.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "abi/gpu.h"
#include "abi/ptx.h"
#include "drivers/gpu/program.h"
#include "drivers/packing.h"

namespace galvan::driver::gpu {
namespace {

std::vector<IndirectRange> ranges_of(std::span<const BufferArgument> buffers) {
  std::vector<IndirectRange> all;
  for (const BufferArgument& buffer : buffers)
    all.push_back({buffer.address(), buffer.address() + buffer.size});
  std::ranges::sort(all, {}, &IndirectRange::begin);
  std::vector<IndirectRange> merged;
  for (const IndirectRange& range : all) {
    if (merged.empty() || range.begin > merged.back().end) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

[[gnu::noinline]] void add_indirect_ranges(std::byte* block, std::uint32_t fault_record,
                                           std::span<const BufferArgument> buffers, StagedBytes& staged) {
  const std::vector<IndirectRange> ranges = ranges_of(buffers);
  put(block, fault_record + offsetof(FaultRecord, indirect_count), static_cast<std::uint32_t>(ranges.size()));
  staged.add(fault_record + offsetof(FaultRecord, indirect_ranges), std::as_bytes(std::span(ranges)));
}

[[gnu::noinline]] void send(const StagedBytes& staged, std::byte* block, Stage stage) {
  std::vector<std::byte> area(staged.size());
  staged.copy_to(area.data());
  staged.relocate(block, stage(area));
}

}  // namespace

KernelCalls::KernelCalls(const Program& program, const Launch& launch, Address report, Stage stage)
    : groups_(launch.geometry.groups) {
  const auto& code = static_cast<const BlockProgram&>(program);
  const ArgumentLayout& layout = code.layout();
  const Extent shape = code.block_for(launch.geometry.group_size);
  const LaunchPlan plan = code.plan(groups_, shape);

  StagedBytes staged(staging_alignment);
  pack_arguments(layout, {.geometry = launch.geometry, .look_ahead = plan.look_ahead}, launch.arguments,
                 block_.data(), [&](std::size_t position, std::span<const std::byte> bytes) {
                   staged.add(layout.slots[position].offset, bytes);
                 });
  if (layout.fault_record) put(block_.data(), *layout.fault_record, FaultRecord{.report = report});
  if (code.needs_indirect_ranges())
    add_indirect_ranges(block_.data(), *layout.fault_record, launch.indirect_memory, staged);
  if (staged.size() != 0) send(staged, block_.data(), stage);

  parameter_ = block_.data();
  call_ = {plan.function, groups_, shape, launch.threadgroup_bytes, &parameter_};
  max_grid_ = plan.max_grid;
  controls_ = plan.controls;
  is_in_parts_ = groups_[0] > max_grid_[0] || groups_[1] > max_grid_[1] || groups_[2] > max_grid_[2];
  if (is_in_parts_) fit_grid();
}

bool KernelCalls::follow(Predecessor& latest, Concurrency concurrency) {
  const Predecessor previous = std::exchange(latest, {});
  if (controls_ == 0 || is_in_parts_) return false;
  const auto may = [&](std::uint32_t control) { return (controls_ & control) != 0; };
  const bool starts_next = concurrency.has_more && may(launch_control::starts_next);
  const bool joins = previous.open_set != 0 && previous.open_set == concurrency.set && add_surplus_blocks();
  const bool waits = !joins && previous.is_kernel && may(launch_control::waits);
  put(block_.data(), offsetof(LaunchHeader, control),
      (joins ? launch_control::joins : 0) | (waits ? launch_control::waits : 0) |
          (starts_next ? launch_control::starts_next : 0));
  latest = {.is_kernel = true, .open_set = starts_next ? concurrency.set : 0};
  return joins || waits;
}

// Along the longest axis they are fewest.
bool KernelCalls::add_surplus_blocks() {
  const std::size_t axis = std::ranges::max_element(groups_) - groups_.begin();
  if (groups_[axis] == max_grid_[axis]) return false;
  ++call_.grid[axis];
  return true;
}

bool KernelCalls::advance_part() {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    first_group_[axis] += call_.grid[axis];
    if (first_group_[axis] < groups_[axis]) {
      put(block_.data(), offsetof(LaunchHeader, first_group), first_group_);
      fit_grid();
      return true;
    }
    first_group_[axis] = 0;
  }
  return false;
}

void KernelCalls::fit_grid() {
  for (std::size_t axis = 0; axis < 3; ++axis)
    call_.grid[axis] = std::min(groups_[axis] - first_group_[axis], max_grid_[axis]);
}

}  // namespace galvan::driver::gpu
