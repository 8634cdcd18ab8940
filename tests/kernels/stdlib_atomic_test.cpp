#include <algorithm>
#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(StdlibAtomic);

TEST_P(StdlibAtomic, EveryThreadsUpdateOfDeviceMemoryCounts) {
  std::vector<std::int32_t> ints = {0, 0, 0, 0};
  std::vector<std::uint32_t> uints = {~0u, 0, 0, 5, 5};
  std::vector<float> floats = {0, 0};
  run(R"(kernel void k(device atomic_int* ints, volatile device atomic_uint* uints, device atomic_float* floats,
                       uint i [[thread_position_in_grid]]) {
           constexpr memory_order relaxed = memory_order_relaxed;
           atomic_fetch_add_explicit(ints, i, relaxed);
           atomic_fetch_sub_explicit(ints + 1, 2, relaxed);
           atomic_fetch_min_explicit(ints + 2, int(i) - 7, relaxed);
           atomic_fetch_max(ints + 3, int(i) - 7);
           atomic_fetch_and_explicit(uints, ~i, relaxed);
           atomic_fetch_or_explicit(uints + 1, i << 4, relaxed);
           atomic_fetch_xor_explicit(uints + 2, i, relaxed);
           atomic_fetch_min_explicit(uints + 3, ~i, relaxed);
           atomic_fetch_max_explicit(uints + 4, ~i, relaxed);
           atomic_fetch_add_explicit(floats, 0.5f, relaxed);
           atomic_fetch_sub_explicit(floats + 1, float(i), relaxed);
         })",
      {.threads = 1001, .group = 96}, ints, uints, floats);
  EXPECT_EQ(ints, (std::vector<std::int32_t>{500500, -2002, -7, 993}));
  EXPECT_EQ(uints, (std::vector<std::uint32_t>{~1023u, 1023 << 4, 1000, 5, ~0u}));
  EXPECT_EQ(floats, (std::vector<float>{500.5, -500500}));
}

TEST_P(StdlibAtomic, LongsHaveAMinimumAndAMaximum) {
  std::vector<std::uint64_t> longs = {~std::uint64_t{0}, 0};
  run(R"(kernel void k(device atomic_ulong* longs, uint i [[thread_position_in_grid]]) {
           atomic_min_explicit(longs, ulong(i + 1) << 40, memory_order_relaxed);
           atomic_max_explicit(longs + 1, ulong(i) << 54, memory_order_relaxed);
         })",
      {.threads = 1001, .group = 96}, longs);
  EXPECT_EQ(longs, (std::vector<std::uint64_t>{std::uint64_t{1} << 40, std::uint64_t{1000} << 54}));
}

TEST_P(StdlibAtomic, EachThreadGetsItsOwnPreviousValue) {
  std::vector<std::uint32_t> counters = {0, 0};
  std::vector<std::uint32_t> added(300);
  std::vector<std::uint32_t> exchanged(300);
  run(R"(kernel void k(device atomic_uint* counters, device uint* added, device uint* exchanged,
                       uint i [[thread_position_in_grid]]) {
           added[i] = atomic_fetch_add_explicit(counters, 1, memory_order_relaxed);
           exchanged[i] = atomic_exchange_explicit(counters + 1, i + 1, memory_order_relaxed);
         })",
      {.threads = 300, .group = 64}, counters, added, exchanged);
  added.push_back(counters[0]);
  exchanged.push_back(counters[1]);
  std::ranges::sort(added);
  std::ranges::sort(exchanged);
  const auto each_once = tabulate<std::uint32_t>(301, [](std::size_t i) { return i; });
  EXPECT_EQ(added, each_once);
  EXPECT_EQ(exchanged, each_once);
}

TEST_P(StdlibAtomic, OneThreadWinsEachCompareExchange) {
  std::vector<std::uint8_t> flags = {0, 0, 1, 0};
  std::vector<std::uint32_t> wins(4);
  std::vector<float> total = {0};
  run(R"(kernel void k(device atomic_bool* flags, device atomic_uint* wins, device atomic_float* total,
                       uint i [[thread_position_in_grid]]) {
           constexpr memory_order relaxed = memory_order_relaxed;
           bool clear = false;
           const bool won = i % 4 == 3 ? !atomic_exchange_explicit(flags + 3, true, relaxed)
               : atomic_compare_exchange_weak_explicit(flags + i % 4, &clear, true, relaxed, relaxed);
           if (won) atomic_fetch_add_explicit(wins + i % 4, 1, relaxed);
           float seen = atomic_load_explicit(total, relaxed);
           while (!atomic_compare_exchange_weak_explicit(total, &seen, seen + i, relaxed, relaxed)) {}
         })",
      {.threads = 200, .group = 64}, flags, wins, total);
  EXPECT_EQ(flags, (std::vector<std::uint8_t>{1, 1, 1, 1}));
  EXPECT_EQ(wins, (std::vector<std::uint32_t>{1, 1, 0, 1}));
  EXPECT_EQ(total[0], 199 * 100);
}

TEST_P(StdlibAtomic, ThreadgroupAtomicsAndCompareExchangeLoops) {
  std::vector<float> out(6);
  run(R"(kernel void k(device float* out, uint i [[thread_index_in_threadgroup]],
                       uint group [[threadgroup_position_in_grid]]) {
           constexpr memory_order relaxed = memory_order_relaxed;
           threadgroup atomic_float total;
           threadgroup atomic_int winners;
           threadgroup atomic_bool taken[2];
           if (i == 0) {
             atomic_store_explicit(&total, group, relaxed);
             atomic_store_explicit(&winners, 0, relaxed);
             atomic_store_explicit(taken, false, relaxed);
             atomic_store(taken + 1, false);
           }
           threadgroup_barrier(mem_flags::mem_threadgroup);
           float seen = atomic_load_explicit(&total, relaxed);
           while (!atomic_compare_exchange_weak_explicit(&total, &seen, seen + i, relaxed, relaxed)) {}
           if (!atomic_exchange_explicit(taken + 1, true, relaxed)) atomic_fetch_add(&winners, 1);
           threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device, memory_order_acq_rel);
           if (i != 0) return;
           out[3 * group] = atomic_load(&total);
           out[3 * group + 1] = atomic_load(&winners);
           out[3 * group + 2] = atomic_load(taken);
         })",
      {.groups = 2, .group = 70}, out);
  EXPECT_EQ(out, (std::vector<float>{2415, 1, 0, 2416, 1, 0}));
}

TEST_P(StdlibAtomic, FencesLetTheLastGroupReadWhatTheOthersWrote) {
  std::vector<std::uint32_t> finished = {0};
  std::vector<std::uint32_t> parts(40);
  std::vector<std::uint32_t> total = {0};
  run(R"(kernel void k(device atomic_uint* finished, coherent(device) device uint* parts, device uint* total,
                       uint group [[threadgroup_position_in_grid]]) {
           parts[group] = group + 1;
           atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
           if (atomic_fetch_add_explicit(finished, 1, memory_order_relaxed) != 39) return;
           atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
           for (uint i = 0; i < 40; ++i) *total += parts[i];
         })",
      {.groups = 40}, finished, parts, total);
  EXPECT_EQ(total[0], 820u);
}

}  // namespace
}  // namespace galvan::test
