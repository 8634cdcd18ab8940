// Loops that only read, which a back end may unroll to start their loads early.
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr unsigned threads = 128;
constexpr unsigned most_rounds = 20;

struct Loop {
  /// Runs `n` times.
  const char* head;
  /// From 0 to `n - 1`.
  const char* round;
};

constexpr Loop unsigned_loop = {"for (uint j = 0; j < n; ++j)", "j"};
constexpr Loop signed_loop = {"for (int j = -7; j < int(n) - 7; ++j)", "(j + 7)"};
constexpr Loop striding_loop = {"for (uint j = i % 32; j < 32 * n; j += 32)", "(j / 32)"};
constexpr Loop falling_loop = {"for (int j = 3 * n; j > 0; j -= 3)", "(n - j / 3)"};
constexpr Loop narrow_loop = {"for (ushort j = 65530; j != ushort(65530 + n); ++j)", "ushort(j + 6)"};

class ReadingLoops : public KernelTest {
 protected:
  static void check(const Loop& loop, bool has_simd_sum, bool counts_differ) {
    const Kernel kernel = compile(
        R"(kernel void k(device const uint* x, device uint* out, constant uint& count,
                         uint i [[thread_position_in_grid]]) {
             const uint n = COUNT;
             uint sum = 1;
             HEAD sum = 31 * sum + uint(COMBINE(float(x[ROUND * 128 + i])));
             out[i] = sum;
           })",
        {.compile = {.defines = {{"COUNT", counts_differ ? "5 * i % (count + 1)" : "count"},
                                 {"HEAD", loop.head},
                                 {"ROUND", loop.round},
                                 {"COMBINE", has_simd_sum ? "simd_sum" : "float"}}}});
    for (unsigned count = 0; count <= most_rounds; ++count) {
      // A float holds the sum of 32 of these exactly.
      const auto x = random_values<std::uint32_t>(std::max(count, 1U) * threads, 0, 0x10000, count + 1);
      const auto rounds_of = [&](std::size_t i) { return counts_differ ? 5 * i % (count + 1) : count; };
      const auto expected = tabulate<std::uint32_t>(threads, [&](std::size_t i) {
        const std::size_t lanes = has_simd_sum ? 32 : 1;
        std::uint32_t sum = 1;
        for (std::size_t round = 0; round < rounds_of(i); ++round) {
          sum *= 31;
          for (std::size_t other = i / lanes * lanes; other < (i / lanes + 1) * lanes; ++other)
            sum += round < rounds_of(other) ? x[round * threads + other] : 0;
        }
        return sum;
      });
      std::vector<std::uint32_t> out(threads);
      kernel({.threads = threads, .group = 64}, x, out, count);
      ASSERT_EQ(out, expected) << loop.head << " with a count of " << count;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, ReadingLoops, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(ReadingLoops, RunAnyNumberOfTimes) {
  for (const Loop& loop : {unsigned_loop, signed_loop, striding_loop, falling_loop, narrow_loop})
    check(loop, /*has_simd_sum=*/false, /*counts_differ=*/false);
}

TEST_P(ReadingLoops, RunLongerInSomeLanes) {
  for (const Loop& loop : {unsigned_loop, signed_loop, falling_loop})
    check(loop, /*has_simd_sum=*/false, /*counts_differ=*/true);
}

TEST_P(ReadingLoops, SumOverTheSimdgroup) {
  for (const Loop& loop : {unsigned_loop, signed_loop, striding_loop, narrow_loop})
    check(loop, /*has_simd_sum=*/true, /*counts_differ=*/false);
}

TEST_P(ReadingLoops, SumOverTheLanesThatAreLeft) {
  for (const Loop& loop : {unsigned_loop, signed_loop})
    check(loop, /*has_simd_sum=*/true, /*counts_differ=*/true);
}

TEST_P(ReadingLoops, LoadFromWhereASimdFunctionPoints) {
  const Kernel kernel = compile(R"(
    kernel void k(device const uint* x, device uint* out, constant uint& count,
                  uint i [[thread_position_in_grid]]) {
      uint sum = 1;
      for (uint j = 0; j < count; ++j) sum = 31 * sum + x[simd_shuffle_xor(x[j * 128 + i], 1)];
      out[i] = sum;
    })");
  const auto x = random_values<std::uint32_t>(most_rounds * threads, 0, most_rounds * threads);
  for (unsigned count = 0; count <= most_rounds; ++count) {
    std::vector<std::uint32_t> out(threads);
    kernel({.threads = threads, .group = 64}, x, out, count);
    const auto expected = tabulate<std::uint32_t>(threads, [&](std::size_t i) {
      std::uint32_t sum = 1;
      for (unsigned j = 0; j < count; ++j) sum = 31 * sum + x[x[j * threads + (i ^ 1)]];
      return sum;
    });
    ASSERT_EQ(out, expected) << "with a count of " << count;
  }
}

}  // namespace
}  // namespace galvan::test
