// Operations that some devices lack, so that a back end builds them from integers. The host's are the
// reference.
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(Rounding);

using Floats = std::vector<float>;

constexpr std::size_t count = 4096;
constexpr Grid grid = {.threads = count, .group = 64};
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Of all normal magnitudes, many with few bits so that results tie. The first hundreds are special values,
/// which change every `stride` places.
Floats operands(std::uint32_t seed, std::size_t stride) {
  const Floats special = {0.0F, -0.0F, 1.0F, -3.0F, 3e38F, 2e-38F, infinity, -infinity, std::nanf("")};
  const auto bits = random_values<std::uint32_t>(count, 0x00800000, 0x7F800000, seed);
  return tabulate<float>(count, [&](std::size_t i) {
    if (i < 9 * 9 * 9) return special[i / stride % 9];
    const std::uint32_t near_one = (bits[i] & 0x03FFFFFF) + 0x3E000000;
    return std::bit_cast<float>(((i % 4 == 0 ? bits[i] : near_one) & (i % 3 == 0 ? ~0x7FFU : ~0U)) |
                                bits[i] << 31);
  });
}

/// Metal lets a device flush a denormal result to zero.
testing::AssertionResult same_floats(const Floats& actual, const Floats& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const bool is_same =
        std::bit_cast<std::uint32_t>(actual[i]) == std::bit_cast<std::uint32_t>(expected[i]) ||
        (std::isnan(actual[i]) && std::isnan(expected[i])) ||
        (actual[i] == 0 && std::fpclassify(expected[i]) == FP_SUBNORMAL);
    if (!is_same) {
      return testing::AssertionFailure() << "element " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

TEST_P(Rounding, QuotientsRootsAndFusedSumsAreTheNearest) {
  const Floats x = operands(1, 1);
  const Floats y = operands(2, 9);
  Floats z = operands(3, 81);
  for (std::size_t i = 1001; i < count; i += 4) z[i] = -x[i] * y[i];
  Floats quotients(count);
  Floats roots(count);
  Floats sums(count);
  run(R"(kernel void k(device const float* x, device const float* y, device const float* z, device float* quotients,
                       device float* roots, device float* sums, uint i [[thread_position_in_grid]]) {
           quotients[i] = x[i] / y[i];
           roots[i] = precise::sqrt(x[i]);
           sums[i] = fma(x[i], y[i], z[i]);
         })",
      grid, x, y, z, quotients, roots, sums);
  EXPECT_TRUE(same_floats(quotients, tabulate<float>(count, [&](std::size_t i) { return x[i] / y[i]; })));
  EXPECT_TRUE(same_floats(roots, tabulate<float>(count, [&](std::size_t i) { return std::sqrt(x[i]); })));
  EXPECT_TRUE(
      same_floats(sums, tabulate<float>(count, [&](std::size_t i) { return std::fma(x[i], y[i], z[i]); })));
}

TEST_P(Rounding, AddingZeroMakesANegativeZeroPositive) {
  std::vector<Half> halves = {0.0F, -2.0F};
  Floats floats = {0.0F, -2.0F};
  run("kernel void k(device half* h, device float* f) { h[0] = h[0] * h[1] + 0.0h; f[0] = f[0] * f[1] + "
      "0.0f; }",
      {.threads = 1}, halves, floats);
  EXPECT_TRUE(same_floats({halves[0], floats[0]}, {0.0F, 0.0F}));
}

TEST_P(Rounding, AFloatBecomesTheNearestHalf) {
  // Around the points midway between halves, from the subnormal ones up to infinity.
  const Floats x = tabulate<float>(count, [](std::size_t i) {
    Half below;
    Half above;
    below.bits = i / 4 == 1023 ? 0x7BFF : i / 4 * 31;
    above.bits = below.bits + 1;
    const float middle = (below + std::min<float>(above, 65536)) / 2;
    return i % 4 == 3 ? -middle : std::nextafter(middle, middle * static_cast<float>(i % 4));
  });
  Floats out(count);
  run("kernel void k(device const float* x, device float* out, uint i [[thread_position_in_grid]]) { out[i] "
      "= half(x[i]); }",
      grid, x, out);
  EXPECT_TRUE(same_floats(out, tabulate<float>(count, [&](std::size_t i) { return Half(x[i]); })));
}

TEST_P(Rounding, ALongBecomesTheNearestFloatAndComesBack) {
  const auto high = random_values<std::uint64_t>(count, 0, 0x1p25);
  const auto x = tabulate<std::int64_t>(count, [&](std::size_t i) {
    return ((static_cast<std::int64_t>(high[i] << 38) >> i % 61) + static_cast<int>(i % 3) - 1) *
           (i % 2 == 0 ? 1 : -1);
  });
  Floats from_signed(count);
  Floats from_unsigned(count);
  std::vector<std::int64_t> back(count);
  run(R"(kernel void k(device const long* x, device float* from_signed, device float* from_unsigned,
                       device long* back, uint i [[thread_position_in_grid]]) {
           from_signed[i] = x[i];
           from_unsigned[i] = ulong(x[i]);
           back[i] = float(x[i]) * 0.75f;
         })",
      grid, x, from_signed, from_unsigned, back);
  EXPECT_EQ(from_signed, tabulate<float>(count, [&](std::size_t i) { return x[i]; }));
  EXPECT_EQ(from_unsigned,
            tabulate<float>(count, [&](std::size_t i) { return static_cast<std::uint64_t>(x[i]); }));
  EXPECT_EQ(back,
            tabulate<std::int64_t>(count, [&](std::size_t i) { return static_cast<float>(x[i]) * 0.75F; }));
}

}  // namespace
}  // namespace galvan::test
