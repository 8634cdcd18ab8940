#include "execution/hazards.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/address_range.h"

namespace galvan::metal_api {
namespace {

using Ranges = std::span<const AccessedRange>;

std::atomic<std::uint64_t> last_pass_id = 0;

std::uint64_t end_of(const AccessedRange& range) {
  return range.address + range.size;
}

AccessedRange range_of(const Extent& extent) {
  return {extent.memory->device_address() + extent.offset, extent.size};
}

bool overlap(const AccessedRange& first, const AccessedRange& second) {
  return galvan::overlap({first.address, first.size}, {second.address, second.size});
}

/// Splits them where the kind changes.
std::vector<Ranges> by_kind(Ranges ranges) {
  std::vector<Ranges> kinds;
  while (!ranges.empty()) {
    const auto end = std::ranges::partition_point(ranges, [&](const AccessedRange& range) {
      return range.is_write == ranges[0].is_write && range.is_atomic == ranges[0].is_atomic;
    });
    kinds.emplace_back(ranges.begin(), end);
    ranges = {end, ranges.end()};
  }
  return kinds;
}

std::optional<std::uint64_t> first_common_address(Ranges first, Ranges second) {
  while (!first.empty() && !second.empty()) {
    if (overlap(first[0], second[0])) return std::max(first[0].address, second[0].address);
    Ranges& behind = end_of(first[0]) < end_of(second[0]) ? first : second;
    behind = behind.subspan(1);
  }
  return std::nullopt;
}

std::string describe_place(const Hazards::Work& work, std::uint64_t address) {
  for (const Extent& extent : work.extents) {
    if (!overlap(range_of(extent), {address, 1})) continue;
    return fmt::format("byte {} of {} of {} bytes", address - extent.memory->device_address(),
                       extent.memory->options.is_tracked ? "a resource" : "an untracked resource",
                       extent.memory->size);
  }
  return "a byte";
}

std::optional<std::string> find_conflict(const Hazards::Work& earlier, const Hazards::Work& later) {
  const auto verb = [](Ranges ranges) { return ranges[0].is_write ? "writes" : "reads"; };
  for (const Ranges first : by_kind(earlier.accesses)) {
    for (const Ranges second : by_kind(later.accesses)) {
      if ((!first[0].is_write && !second[0].is_write) || (first[0].is_atomic && second[0].is_atomic))
        continue;
      if (const std::optional<std::uint64_t> address = first_common_address(first, second)) {
        return fmt::format("{} {} {}, which {} {}", later.name, verb(second), describe_place(later, *address),
                           earlier.name, verb(first));
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_conflict(std::span<const Hazards::Work> earlier, const Hazards::Work& later) {
  for (const Hazards::Work& each : earlier) {
    if (std::optional<std::string> conflict = find_conflict(each, later)) return conflict;
  }
  return std::nullopt;
}

}  // namespace

void Hazards::begin_command_buffer(early_access::Position position, std::uint64_t known_complete) {
  position_ = position;
  std::erase_if(passes_, [&](const Pass& pass) { return pass.command_buffer <= known_complete; });
}

void Hazards::begin_pass(bool is_concurrent) {
  passes_.push_back({++last_pass_id, position_.number, is_concurrent});
  unordered_.clear();
}

void Hazards::prepare(const Work& work) {
  undeclared_.clear();
  std::set<Memory*> seen;
  for (const Extent& extent : work.extents) {
    if (!seen.insert(extent.memory).second) continue;
    const std::uint64_t base = extent.memory->device_address();
    extent.memory->for_each_undeclared(
        [&](std::size_t start, std::size_t end) { undeclared_.push_back({base + start, end - start}); });
  }
  std::ranges::sort(undeclared_, {}, &AccessedRange::address);
}

std::vector<std::string> Hazards::add(Work work) {
  std::vector<std::string> found;
  Pass& pass = passes_.back();
  for (const Ranges ranges : by_kind(work.accesses)) {
    const std::optional<std::uint64_t> address = first_common_address(ranges, undeclared_);
    if (!ranges[0].is_write && address) {
      found.push_back(
          fmt::format("{} reads {}, which is managed, and which the host has changed with no didModifyRange",
                      work.name, describe_place(work, *address)));
    }
  }
  std::set<Memory*> seen;
  for (const Extent& extent : work.extents) {
    Memory& memory = *extent.memory;
    if (!seen.insert(&memory).second) continue;
    if (memory.options.is_tracked) pass.tracked.insert(&memory);
    const AccessedRange whole = range_of({&memory, 0, memory.size});
    for (const AccessedRange& range : work.accesses) {
      if (!range.is_write || !overlap(range, whole)) continue;
      const std::size_t start = std::max(range.address, whole.address) - whole.address;
      const std::size_t end = std::min(end_of(range), end_of(whole)) - whole.address;
      memory.declare(start, end - start);
      // The host may well poll an atomic.
      if (!range.is_atomic) early_access::add(position_, memory, start, end, work.name);
    }
  }
  if (pass.is_concurrent) {
    if (const std::optional<std::string> conflict = find_conflict(unordered_, work))
      found.push_back(*conflict + ", in a concurrent encoder with no barrier between them");
    unordered_.push_back(work);
  }
  pass.works.push_back(std::move(work));
  return found;
}

void Hazards::barrier(const Extent& scope) {
  if (scope.memory == nullptr) return unordered_.clear();
  const AccessedRange ordered = range_of(scope);
  for (Work& work : unordered_)
    std::erase_if(work.accesses, [&](const AccessedRange& range) { return overlap(range, ordered); });
}

// Apple's GPUs wait at the start of a pass and update at its end, wherever the calls stand.
void Hazards::use_fence(FenceState& fence, bool is_update) {
  if (is_update) return passes_.back().updated.push_back(&fence);
  const std::scoped_lock lock(fence.mutex);
  passes_.back().predecessors.insert(fence.passes.begin(), fence.passes.end());
}

std::vector<std::string> Hazards::end_pass() {
  std::vector<std::string> found;
  Pass& pass = passes_.back();
  // The latest come first, since waiting for one is waiting for its predecessors too.
  for (auto earlier = passes_.rbegin() + 1; earlier != passes_.rend(); ++earlier) {
    if (pass.predecessors.contains(earlier->id)) continue;
    if (std::ranges::any_of(pass.tracked,
                            [&](const Memory* memory) { return earlier->tracked.contains(memory); })) {
      pass.predecessors.insert(earlier->id);
      pass.predecessors.insert(earlier->predecessors.begin(), earlier->predecessors.end());
      continue;
    }
    for (const Work& work : pass.works) {
      const std::optional<std::string> conflict = find_conflict(earlier->works, work);
      if (conflict && found.empty())
        found.push_back(*conflict + ", in another encoder with no fence or event between them");
    }
  }
  pass.predecessors.erase(pass.predecessors.begin(), pass.predecessors.lower_bound(passes_.front().id));
  for (FenceState* const fence : std::exchange(pass.updated, {})) {
    const std::scoped_lock lock(fence->mutex);
    fence->passes.insert(pass.id);
    fence->passes.insert(pass.predecessors.begin(), pass.predecessors.end());
  }
  // Work that far back has ended on any GPU.
  constexpr std::size_t max_passes = 256;
  if (passes_.size() > max_passes) passes_.pop_front();
  return found;
}

}  // namespace galvan::metal_api
