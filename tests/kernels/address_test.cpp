// Addresses that are regular only for some of a launch's values, where a back end may guess and has to test.
#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

using std::max;
using std::min;

GALVAN_KERNEL_SUITE(Addresses);

struct Index {
  const char* text;
  int (*value)(int i, int n);
};

#define GALVAN_INDEX(expression)                                                 \
  Index {                                                                        \
    #expression, [](int i, [[maybe_unused]] int n) -> int { return expression; } \
  }

constexpr auto indices = std::to_array<Index>({
    GALVAN_INDEX(i * n),
    GALVAN_INDEX(i % n),
    GALVAN_INDEX(i / n),
    GALVAN_INDEX((i - 40) / n),
    GALVAN_INDEX((i - 40) % n),
    GALVAN_INDEX(i / n * 3 + i % n * 2),
    GALVAN_INDEX(i / 8 * n + i % 8),
    GALVAN_INDEX((i + n) / 4),
    GALVAN_INDEX((i + n) & 63),
    GALVAN_INDEX(min(max(i - 3, 0), n) + 7 * n),
    GALVAN_INDEX(i == n ? 0 : i),
    GALVAN_INDEX(static_cast<signed char>(i + n)),
});

TEST_P(Addresses, LoadsAreRightWhetherOrNotLanesAreNeighbours) {
  constexpr int middle = 10000;
  constexpr int threads = 100;
  const auto in = random_values<std::uint32_t>(2 * middle, 0, 1 << 30);
  std::string source = R"(kernel void k(device const uint* in, device uint* out, constant int& n,
                                        uint thread_index [[thread_position_in_grid]]) {
    const int i = thread_index;
    in += )" + std::to_string(middle) +
                       ";\n";
  for (const Index& index : indices) {
    source += std::string("out[i] = in[") + index.text + "]; out += " + std::to_string(threads) + ";\n";
  }
  const Kernel kernel = compile(source + "}");
  for (const int n : {1, -1, 2, 8, 31, 32, 33, 64, 95, -40}) {
    std::vector<std::uint32_t> out(indices.size() * threads);
    kernel({.threads = threads, .group = 64}, in, out, n);
    EXPECT_EQ(out, tabulate<std::uint32_t>(
                       out.size(),
                       [&](std::size_t at) {
                         return in[middle + indices[at / threads].value(static_cast<int>(at % threads), n)];
                       }))
        << "n = " << n;
  }
}

TEST_P(Addresses, RowsWithARunTimeStrideAreCopiedWhole) {
  constexpr std::uint32_t rows = 8;
  constexpr std::uint32_t rounds = 3;
  const Kernel kernel = compile(R"(
    kernel void k(device const float* in, device float* out, constant uint& from, constant uint& to,
                  uint i [[thread_position_in_grid]]) {
      in += i / 8 * from + i % 8 * 4;
      out += i / 8 * to + i % 8 * 4;
      for (uint left = to / 32; left != 0; --left, in += 32, out += 32) {
        for (int n = 0; n < 4; ++n) out[n] = in[n];
      }
    })");
  const auto in = random_values<float>(2000, -1, 1);
  for (const std::uint32_t from : {0, 1, 96, 131}) {
    constexpr std::uint32_t to = (32 * rounds) + 5;
    std::vector<float> out(std::size_t{rows} * to);
    kernel({.threads = 8 * rows, .group = 64}, in, out, from, to);
    EXPECT_EQ(out, tabulate<float>(out.size(),
                                   [&](std::size_t at) {
                                     return at % to < std::size_t{32} * rounds
                                                ? in[(at / to * from) + (at % to)]
                                                : 0;
                                   }))
        << "from = " << from;
  }
}

TEST_P(Addresses, EachThreadMayWalkARowOfItsOwnLength) {
  constexpr std::uint32_t threads = 70;
  constexpr std::uint32_t stride = 23;
  const auto in = random_values<std::uint16_t>(std::size_t{threads} * stride, 0, 1000);
  std::vector<std::uint32_t> sums(in.size());
  run(R"(kernel void k(device const ushort* in, device uint* sums, constant uint& stride,
                       uint i [[thread_position_in_grid]]) {
           uint sum = 0;
           for (uint k = 0; k < (i < 32 ? 18 : i % stride); ++k) sums[i * stride + k] = sum += in[i * stride + k];
         })",
      {.threads = threads, .group = 64}, in, sums, stride);
  std::vector<std::uint32_t> expected(in.size());
  for (std::size_t i = 0; i < threads; ++i) {
    const auto row = std::span(in).subspan(i * stride, i < 32 ? 18 : i % stride);
    std::inclusive_scan(row.begin(), row.end(), &expected[i * stride], std::plus<>(), 0U);
  }
  EXPECT_EQ(sums, expected);
}

TEST_P(Addresses, GroupsMayBeNarrowerThanASimdgroup) {
  constexpr std::uint32_t width = 48;
  constexpr std::uint32_t height = 37;
  const Kernel kernel = compile(R"(
    kernel void k(device const uint* in, device uint* out, uint2 at [[thread_position_in_grid]],
                  uint2 local [[thread_position_in_threadgroup]], uint2 size [[threads_per_grid]]) {
      out[at.y * size.x + at.x] = in[at.y * size.x + at.x] + (local.x << 8) + (local.y << 16);
    })");
  const auto in = random_values<std::uint32_t>(std::size_t{width} * height, 0, 255);
  for (const auto& [x, y] : {std::pair{1U, 32U}, {8U, 8U}, {16U, 16U}, {16U, 3U}, {32U, 4U}, {24U, 5U}}) {
    std::vector<std::uint32_t> out(in.size());
    kernel({.threads = {width, height}, .group = {x, y}}, in, out);
    EXPECT_EQ(out, tabulate<std::uint32_t>(out.size(),
                                           [&](std::size_t at) {
                                             return in[at] + (at % width % x << 8) + (at / width % y << 16);
                                           }))
        << x << " by " << y;
  }
}

TEST_P(Addresses, AThreadsNeighboursMayBeTreatedAlikeOrNot) {
  constexpr std::size_t threads = 70;
  const auto a = random_values<int>(4 * threads, -100, 100, 1);
  const auto b = random_values<int>(4 * threads, -100, 100, 2);
  std::vector<int> out(5 * a.size());
  run(R"(kernel void k(device const int4* a, device const int4* b, device int4* out, constant int& c,
                       uint i [[thread_position_in_grid]], uint n [[threads_per_grid]]) {
           out[i] = max(a[i] * c, b[i]);
           out[n + i] = a[i] - b[i].yxwz;
           out[2 * n + i] = (a[i] ^ b[i].x) + 1;
           out[3 * n + i] = b[i] + int4(1, 1, 1, 2);
           out[4 * n + i] = int4(a[i].xy, b[i].zw);
         })",
      {.threads = threads, .group = 64}, a, b, out, 3);
  EXPECT_EQ(out, tabulate<int>(out.size(), [&](std::size_t at) {
              const std::size_t i = at % a.size();
              return std::array{max(a[i] * 3, b[i]), a[i] - b[i ^ 1], (a[i] ^ b[i / 4 * 4]) + 1,
                                b[i] + (i % 4 == 3 ? 2 : 1), i % 4 < 2 ? a[i] : b[i]}[at / a.size()];
            }));
}

}  // namespace
}  // namespace galvan::test
