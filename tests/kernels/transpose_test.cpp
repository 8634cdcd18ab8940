// Accesses along a group's y, for which a back end may deal the threads to other lanes.
#include <array>
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

struct Shape {
  Size threads;
  Size group;
};

constexpr std::array<Shape, 12> shapes = {{{{64, 8}, {32, 4}},
                                           {{64, 32}, {32, 32}},
                                           {{128, 16}, {64, 8}},
                                           {{64, 12}, {32, 6}},
                                           {{96, 8}, {96, 4}},
                                           {{48, 8}, {48, 4}},
                                           {{32, 8, 4}, {32, 4, 2}},
                                           // These have edge groups.
                                           {{77, 13}, {32, 4}},
                                           {{41, 38}, {32, 32}},
                                           {{96, 12}, {64, 8}},
                                           {{33, 7}, {32, 6}},
                                           {{5, 3}, {32, 4}}}};
constexpr unsigned constant_stride = 40;
constexpr unsigned plane = 128 * constant_stride;

class Transposes : public KernelTest {
 protected:
  /// Each thread adds to what is there, and its place in its group too, so that one that runs twice or has
  /// the wrong place shows.
  static void check(bool reads_columns, bool has_constant_stride) {
    const Kernel kernel = compile(
        R"(kernel void k(device const uint* x, device uint* y, constant uint& given,
                         uint3 at [[thread_position_in_grid]], uint3 own [[thread_position_in_threadgroup]]) {
             const uint column = at.z * PLANE + at.x * STRIDE + at.y, row = at.z * PLANE + at.y * 128 + at.x;
             y[TO] += x[FROM] + (own.x << 16) + (own.y << 24);
           })",
        {.compile = {.defines = {{"PLANE", std::to_string(plane)},
                                 {"STRIDE", has_constant_stride ? std::to_string(constant_stride) : "given"},
                                 {"FROM", reads_columns ? "column" : "row"},
                                 {"TO", reads_columns ? "row" : "column"}}}});
    for (const auto& [threads, group] : shapes) {
      const unsigned stride = has_constant_stride ? constant_stride : threads.y;
      const auto x = random_values<std::uint32_t>(threads.z * plane, 0, 0x10000);
      auto y = random_values<std::uint32_t>(x.size(), 0, 0x10000, 2);
      auto expected = y;
      for (std::size_t at = 0; at < threads.x * threads.y * threads.z; ++at) {
        const std::size_t across = at % threads.x;
        const std::size_t down = at / threads.x % threads.y;
        const std::size_t start = at / threads.x / threads.y * plane;
        const std::size_t column = start + across * stride + down;
        const std::size_t row = start + down * 128 + across;
        expected[reads_columns ? row : column] +=
            x[reads_columns ? column : row] + (across % group.x << 16) + (down % group.y << 24);
      }
      kernel({.threads = threads, .group = group}, x, y, stride);
      EXPECT_TRUE(all_close(y, expected, {}))
          << threads.x << "x" << threads.y << " in groups of " << group.x << "x" << group.y;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Transposes, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(Transposes, ReadColumnsWithAConstantStride) {
  check(true, true);
}

TEST_P(Transposes, ReadColumnsWithTheLaunchsStride) {
  check(true, false);
}

TEST_P(Transposes, WriteColumnsWithAConstantStride) {
  check(false, true);
}

TEST_P(Transposes, WriteColumnsWithTheLaunchsStride) {
  check(false, false);
}

}  // namespace
}  // namespace galvan::test
