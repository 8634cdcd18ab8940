#include "drivers/cpu/worker.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "abi/cpu.h"

namespace galvan::driver::cpu {
namespace {

thread_local Worker* current = nullptr;

/// Of the ranges that hold `part`, the one that reaches furthest. Empty if there is none.
AddressRange range_holding(AddressRange part, bool writes) {
  AddressRange best;
  current->for_each_range(writes, [&](AddressRange range) {
    if (range.holds(part) && range.end() > best.end()) best = range;
  });
  return best;
}

void copy_readable(AddressRange from, std::byte* to) {
  std::memset(to, 0, from.size);
  current->for_each_range(false, [&](AddressRange range) {
    if (!overlap(range, from)) return;
    const std::uint64_t start = std::max(range.start, from.start);
    std::memcpy(to + (start - from.start), reinterpret_cast<const void*>(start),
                std::min(range.end(), from.end()) - start);
  });
}

struct Bounds {
  std::uint64_t position;
  std::uint64_t size;
};

Bounds range_around(std::uint64_t address, std::uint32_t writes) {
  const AddressRange range = range_holding({address, 0}, writes != 0);
  return {address - range.start, range.size};
}

std::uint64_t read_block(std::uint64_t address, std::uint64_t bytes) {
  if (range_holding({address, bytes}, false).size != 0) return address;
  thread_local std::array<std::vector<std::byte>, cpu_kept_copies> copies;
  thread_local std::size_t count = 0;
  std::vector<std::byte>& copy = copies[count++ % copies.size()];
  copy.resize(bytes);
  copy_readable({address, bytes}, copy.data());
  return reinterpret_cast<std::uintptr_t>(copy.data());
}

void read_lanes(std::byte* packed, std::uint64_t base, const void* offsets, std::uint32_t mask,
                std::uint32_t words, std::uint32_t bytes, std::uint32_t offset_bits) {
  AddressRange latest;
  for (; mask != 0; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    const std::int64_t offset = offset_bits == 32 ? static_cast<const std::int32_t*>(offsets)[lane]
                                                  : static_cast<const std::int64_t*>(offsets)[lane];
    for (std::uint64_t word = 0; word < words; ++word) {
      const AddressRange from{base + offset + (word * bytes), bytes};
      std::byte* const to = packed + (((word * simdgroup_width) + lane) * bytes);
      if (!latest.holds(from)) latest = range_holding(from, false);
      if (latest.size != 0) {
        std::memcpy(to, reinterpret_cast<const void*>(from.start), bytes);
      } else {
        copy_readable(from, to);
      }
    }
  }
}

[[noreturn]] void stray_write(std::uint32_t site) {
  current->note_stray_write(site);
  current->leave();
}

void check_write(std::uint32_t site, std::uint64_t address, std::uint64_t bytes) {
  if (range_holding({address, bytes}, true).size == 0) stray_write(site);
}

void poll() {
  if (current->should_stop()) current->leave();
}

}  // namespace

void Worker::run(llvm::function_ref<void()> code) {
  // An interrupt check may run a kernel of its own.
  Worker* const outer = std::exchange(current, this);
  if (sigsetjmp(exit_, 0) == 0) code();
  current = outer;
}

void Worker::leave() {
  // The code has not waited for its streaming stores.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  siglongjmp(exit_, 1);
}

void* find_service(std::string_view name) {
  if (name == cpu_service::range_around) return reinterpret_cast<void*>(&range_around);
  if (name == cpu_service::read_block) return reinterpret_cast<void*>(&read_block);
  if (name == cpu_service::read_lanes) return reinterpret_cast<void*>(&read_lanes);
  if (name == cpu_service::stray_write) return reinterpret_cast<void*>(&stray_write);
  if (name == cpu_service::check_write) return reinterpret_cast<void*>(&check_write);
  if (name == cpu_service::poll) return reinterpret_cast<void*>(&poll);
  return nullptr;
}

}  // namespace galvan::driver::cpu
