#include <cstdint>
#include <numeric>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(Barriers);

using Ints = std::vector<std::int32_t>;

TEST_P(Barriers, InALoopTheyOrderATreeSum) {
  const Kernel sum = compile(R"(
    kernel void k(device const int* x, device int* sums, threadgroup int* partial,
                  uint i [[thread_position_in_grid]], uint t [[thread_position_in_threadgroup]],
                  uint size [[threads_per_threadgroup]], uint group [[threadgroup_position_in_grid]]) {
      partial[t] = x[i];
      for (uint step = 512; step > 0; step /= 2) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
        if (t < step && t + step < size) partial[t] += partial[t + step];
      }
      if (t == 0) sums[group] = partial[0];
    })");
  const Ints x = random_values<std::int32_t>(2500, -1000, 1000);
  for (const std::size_t group : {1024, 100}) {
    Ints sums((x.size() + group - 1) / group);
    sum({.threads = x.size(), .group = group}, x, sums, ThreadgroupMemory{group * sizeof(int)});
    EXPECT_EQ(sums, tabulate<std::int32_t>(sums.size(), [&](std::size_t g) {
                return std::accumulate(x.data() + g * group, x.data() + std::min(x.size(), (g + 1) * group),
                                       0);
              }));
  }
}

TEST_P(Barriers, ValuesAndPrivateArraysOutliveThem) {
  constexpr int size = 96;
  constexpr int rounds = 5;
  Ints out(2 * size);
  run(R"(
    kernel void k(device int* out, constant int& rounds, uint i [[thread_position_in_grid]],
                  uint t [[thread_position_in_threadgroup]]) {
      threadgroup int ring[96];
      int history[8], value = i, sum = 0;
      for (int round = 0; round < rounds; ++round) {
        for (int n = 0; n <= int(t % 3); ++n) sum += value;
        ring[t] = value;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        history[round] = value = ring[(t + 33) % 96];
        threadgroup_barrier(mem_flags::mem_threadgroup);
      }
      out[i] = 1000 * sum + history[t % rounds];
    })",
      {.threads = out.size(), .group = size}, out, rounds);
  EXPECT_EQ(out, tabulate<std::int32_t>(out.size(), [&](int i) {
              const int t = i % size;
              const auto after = [&](int moves) { return i - t + (t + 33 * moves) % size; };
              int sum = 0;
              for (int round = 0; round < rounds; ++round) sum += (t % 3 + 1) * after(round);
              return 1000 * sum + after(t % rounds + 1);
            }));
}

TEST_P(Barriers, ThreadsThatHaveReturnedDoNotCount) {
  // Simdgroup 1 returns whole, and simdgroup 2 in part.
  Ints out(128, -1);
  run(R"(
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]]) {
      threadgroup int shared[128];
      if (t >= 32 && t < 80) {
        shared[t] = 1000 + t;
        return;
      }
      shared[t] = t;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[t] = shared[127 - t];
    })",
      {.threads = 128, .group = 128}, out);
  const auto returned = [](int t) { return t >= 32 && t < 80; };
  EXPECT_EQ(out, tabulate<std::int32_t>(128, [&](int t) {
              return returned(t) ? -1 : 127 - t + (returned(127 - t) ? 1000 : 0);
            }));
}

TEST_P(Barriers, AThreadThatReturnsFromALoopHasFinishedByTheNextOne) {
  Ints out(64);
  run(R"(
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]]) {
      threadgroup int last_words[64];
      for (uint round = 0;; ++round) {
        if (t == round) {
          last_words[t] = 7 * t;
          return;
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[t] += last_words[round];
      }
    })",
      {.threads = 64, .group = 64}, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(64, [](int t) { return 7 * t * (t - 1) / 2; }));
}

TEST_P(Barriers, OneLaneArrivesForItsSimdgroup) {
  Ints out(2 * 4);
  run(R"(
    kernel void k(device int* out, uint i [[thread_position_in_grid]], uint lane [[thread_index_in_simdgroup]],
                  uint simdgroup [[simdgroup_index_in_threadgroup]], uint group [[threadgroup_position_in_grid]]) {
      threadgroup int sums[4];
      int sum = simd_sum(int(i));
      if (lane == 3 * simdgroup) {
        sums[simdgroup] = sum;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[4 * group + simdgroup] = sums[3 - simdgroup];
      }
    })",
      {.groups = 2, .group = 128}, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(out.size(), [](int n) { return 1024 * (n ^ 3) + 31 * 16; }));
}

TEST_P(Barriers, SimdgroupsMayMeetAtDifferentOnes) {
  Ints out(64);
  run(R"(
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]]) {
      threadgroup int shared[64];
      if (t < 32) {
        shared[t] = t;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[t] = shared[t + 32];
      } else {
        shared[t] = -t;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        out[t] = 2 * shared[t - 32];
      }
    })",
      {.threads = 64, .group = 64}, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(64, [](int t) { return t < 32 ? -t - 32 : 2 * (t - 32); }));
}

TEST_P(Barriers, EachSideOfABranchSeesWhatTheOtherWroteBeforeEachOne) {
  Ints passed(64);
  Ints out(64);
  run(R"(
    kernel void k(device int* passed, device int* out, constant int& rounds, uint t [[thread_position_in_threadgroup]]) {
      if (t < 32) {
        threadgroup_barrier(mem_flags::mem_device);
        int sum = 0;
        for (int n = 0; n < rounds; ++n) sum += passed[32 + (t + n) % 32];
        passed[t] = sum;
        threadgroup_barrier(mem_flags::mem_device);
        out[t] = simd_max(sum);
      } else {
        passed[t] = t;
        threadgroup_barrier(mem_flags::mem_device);
        threadgroup_barrier(mem_flags::mem_device);
        out[t] = -passed[t - 32];
      }
    })",
      {.threads = 64, .group = 64}, passed, out, 2);
  EXPECT_EQ(out, tabulate<std::int32_t>(64, [](int t) { return t < 32 ? 62 + 63 : -t - 32 - (t + 1) % 32; }));
}

TEST_P(Barriers, SimdgroupsMayMeetInDifferentRoundsOfNestedLoops) {
  Ints out(128);
  run(R"(
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]], uint lane [[thread_index_in_simdgroup]],
                  uint simdgroup [[simdgroup_index_in_threadgroup]]) {
      threadgroup int mail[2][4];
      int value = t, step = 0;
      for (uint outer = 0; outer <= simdgroup; ++outer) {
        for (uint inner = 0; inner < 12 / (simdgroup + 1); ++inner, ++step) {
          if (lane < 3) {
            const int sum = simd_sum(value);
            if (lane == 0) mail[step % 2][simdgroup] = sum % 100;
          }
          threadgroup_barrier(mem_flags::mem_threadgroup);
          value += mail[step % 2][(simdgroup + 1) % 4];
        }
      }
      out[t] = value;
    })",
      {.threads = 128, .group = 128}, out);
  Ints expected = tabulate<std::int32_t>(128, [](int t) { return t; });
  for (int step = 0; step < 12; ++step) {
    expected = tabulate<std::int32_t>(128, [&](int t) {
      const int sender = (t / 32 + 1) % 4 * 32;
      return expected[t] + (expected[sender] + expected[sender + 1] + expected[sender + 2]) % 100;
    });
  }
  EXPECT_EQ(out, expected);
}

TEST_P(Barriers, WithNoMemoryFlagTheyStillOrderMemory) {
  Ints scratch(200);
  Ints out(200);
  run(R"(
    kernel void k(device int* scratch, device int* out, uint t [[thread_position_in_threadgroup]]) {
      scratch[t] = t * t;
      threadgroup_barrier(mem_flags::mem_none);
      out[t] = scratch[199 - t] + scratch[199];
    })",
      {.threads = 200, .group = 200}, scratch, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(200, [](int t) { return (199 - t) * (199 - t) + 199 * 199; }));
}

}  // namespace
}  // namespace galvan::test
