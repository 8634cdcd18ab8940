// Which lanes run what, and which of them meet at a SIMD function.
#include <bit>
#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(ControlFlow);

using Words = std::vector<std::uint32_t>;

// Two whole simdgroups and a short one.
constexpr std::uint32_t threads = 77;

/// The sum of `term(other)` over the threads in `thread`'s simdgroup.
template <typename Term>
std::uint32_t simdgroup_sum(std::uint32_t thread, Term term) {
  std::uint32_t sum = 0;
  for (std::uint32_t other = thread / 32 * 32; other < std::min(thread / 32 * 32 + 32, threads); ++other) {
    sum += term(other);
  }
  return sum;
}

/// Runs `body` with `x`, a number below 8, as thread `i`'s input and `out[i]` as its result.
template <typename Expected>
void expect(const Executor& executor, const std::string& body, Expected expected,
            const std::string& helpers = "") {
  const Words x = random_values<std::uint32_t>(threads, 0, 8);
  Words out(threads);
  Kernel(executor, helpers + R"(
    kernel void k(device const uint* in, device uint* out, uint i [[thread_position_in_grid]]) {
      uint x = in[i];)" +
                       body + "}")({.threads = threads, .group = 128}, x, out);
  EXPECT_EQ(out, tabulate<std::uint32_t>(threads, [&](std::uint32_t i) { return expected(i, x); }));
}

TEST_P(ControlFlow, EachSideOfABranchHasItsOwnLanesAndTheyMeetAgain) {
  expect(GetParam(), R"(
      uint side;
      if (x & 1) side = simd_sum(x); else side = simd_sum(100 * x);
      out[i] = side + 10000 * simd_sum(1u);)",
         [](std::uint32_t i, const Words& x) {
           return simdgroup_sum(i, [&](std::uint32_t j) {
             return 10000 + ((x[j] ^ x[i]) & 1 ? 0 : x[j] * (x[i] & 1 ? 1 : 100));
           });
         });
}

TEST_P(ControlFlow, LanesLeaveAnUnevenLoopWithTheirOwnValues) {
  expect(GetParam(), R"(
      uint round = 0, seen = 0;
      for (; round < x; ++round) seen += simd_sum(1u);
      out[i] = seen + 1000 * round + 100000 * simd_sum(round);)",
         [](std::uint32_t i, const Words& x) {
           return 1000 * x[i] +
                  simdgroup_sum(i, [&](std::uint32_t j) { return std::min(x[i], x[j]) + 100000 * x[j]; });
         });
}

std::uint32_t lanes_with_equal_input(std::uint32_t i, const Words& x) {
  return simdgroup_sum(i, [&](std::uint32_t j) { return x[j] == x[i]; });
}

TEST_P(ControlFlow, ACallBeforeBreakBelongsToItsRound) {
  expect(GetParam(), "for (uint round = 0;; ++round) if (round == x) { out[i] = simd_sum(1u); break; }",
         lanes_with_equal_input);
  expect(GetParam(),
         "uint round = 0; while (true) { if (round++ != x) continue; out[i] = simd_sum(1u); break; }",
         lanes_with_equal_input);
}

TEST_P(ControlFlow, ACallBeforeReturnBelongsToItsRoundOfEveryLoop) {
  expect(GetParam(), "out[i] = count_equal(x);", lanes_with_equal_input, R"(
    uint count_equal(uint x) {
      for (uint high = 0; high <= x / 2; ++high)
        for (uint low = 0; low <= x % 2; ++low)
          if (2 * high + low == x) return simd_sum(1u);
      return 0;
    })");
}

TEST_P(ControlFlow, ContinueSkipsOnlyItsOwnRound) {
  expect(GetParam(), R"(
      uint round = 0, seen = 0;
      while (round++ < 3) { if (x & (1 << (round - 1))) continue; seen += simd_sum(1u); }
      out[i] = seen;)",
         [](std::uint32_t i, const Words& x) {
           return simdgroup_sum(i, [&](std::uint32_t j) { return std::popcount(~(x[i] | x[j]) & 7); });
         });
}

TEST_P(ControlFlow, CasesThatFallThroughMeet) {
  expect(GetParam(), R"(
      uint r = 0;
      switch (x) {
        case 0: r = 1000;
        case 1: r += simd_sum(1u); break;
        case 2: return;
        default: r = simd_sum(2u);
      }
      out[i] = r;)",
         [](std::uint32_t i, const Words& x) -> std::uint32_t {
           if (x[i] == 2) return 0;
           if (x[i] > 2) return simdgroup_sum(i, [&](std::uint32_t j) { return x[j] > 2 ? 2 : 0; });
           return (x[i] == 0 ? 1000 : 0) + simdgroup_sum(i, [&](std::uint32_t j) { return x[j] < 2; });
         });
}

TEST_P(ControlFlow, ShortCircuitsLeaveLanesOut) {
  expect(GetParam(), "uint n = 0; out[i] = x > 2 && (n = simd_sum(1u)) > 0 ? n : 99;",
         [](std::uint32_t i, const Words& x) {
           return x[i] > 2 ? simdgroup_sum(i, [&](std::uint32_t j) { return x[j] > 2; }) : 99;
         });
}

TEST_P(ControlFlow, ReturnedLanesAreInactive) {
  expect(GetParam(), "if (x < 3) return; out[i] = simd_sum(x) + 1000 * simd_shuffle_xor(x, 1);",
         [](std::uint32_t i, const Words& x) -> std::uint32_t {
           const auto offered = [&](std::uint32_t j) { return j < threads && x[j] >= 3 ? x[j] : 0; };
           return x[i] < 3 ? 0 : simdgroup_sum(i, offered) + 1000 * offered(i ^ 1);
         });
}

TEST_P(ControlFlow, AShuffleOfLoadedOrConstantValuesSeesNoInactiveLane) {
  expect(GetParam(),
         "if (x < 3) return; out[i] = simd_sum(simd_shuffle_xor(i % 32, 5)) + 1000 * "
         "simd_sum(simd_shuffle_xor(in[i], 5));",
         [](std::uint32_t i, const Words& x) -> std::uint32_t {
           const auto is_active = [&](std::uint32_t j) { return j < threads && x[j] >= 3; };
           const auto term = [&](std::uint32_t j) {
             return is_active(j) && is_active(j ^ 5) ? (j ^ 5) % 32 + 1000 * x[j ^ 5] : 0;
           };
           return is_active(i) ? simdgroup_sum(i, term) : 0;
         });
}

TEST_P(ControlFlow, ABranchThatNoLaneTakesDoesNothing) {
  expect(GetParam(), "out[i] = x; if (x > 8) out[i] = in[1 << 28] / in[1 << 27];",
         [](std::uint32_t i, const Words& x) { return x[i]; });
}

TEST_P(ControlFlow, BranchesMayNestMoreDeeplyThanAShaderLanguageAllows) {
  // Threads leave the first loop together, and the second one apart.
  expect(GetParam(), R"(
      #pragma clang loop unroll(full)
      for (uint n = 0; n < 80; ++n) {
        if (n + in[n % 64] > 75) break;
        out[i] += in[n % 64];
      }
      #pragma clang loop unroll(full)
      for (uint n = 0; n < 80; ++n) {
        if (n + in[n % 64] > 11 * x) break;
        if (n % 32 == 31) for (uint m = 0; m < in[n % 64]; ++m) out[i] += in[m];
        out[i] += in[n % 64];
      }
      out[i] += simd_sum(1u);)",
         [](std::uint32_t i, const Words& x) {
           std::uint32_t sum = simdgroup_sum(i, [](std::uint32_t) { return 1; });
           for (std::uint32_t n = 0; n + x[n % 64] <= 75; ++n) sum += x[n % 64];
           for (std::uint32_t n = 0; n + x[n % 64] <= 11 * x[i]; ++n) {
             for (std::uint32_t m = 0; n % 32 == 31 && m < x[n % 64]; ++m) sum += x[m];
             sum += x[n % 64];
           }
           return sum;
         });
}

TEST_P(ControlFlow, CallsThroughAPointerGoWhereEachLaneSays) {
  expect(
      GetParam(), "uint (*table[])(uint) = {twice, square, twice}; out[i] = table[x % 3](x);",
      [](std::uint32_t i, const Words& x) { return x[i] % 3 == 1 ? x[i] * x[i] : 2 * x[i]; },
      "uint twice(uint x) { return 2 * x; } uint square(uint x) { return x * x; }");
}

}  // namespace
}  // namespace galvan::test
