// Sums of halves times masked integers, which a back end may scale to spare the conversions.
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr std::size_t threads = 256;
constexpr std::size_t terms = 8;
constexpr std::size_t rows = 6;

/// Term j is `x[j] * 2^(exponent + j * exponent_step) * (word & mask << j * mask_step)`.
struct Form {
  std::uint32_t mask;
  int mask_step = 0;
  int exponent = 0;
  int exponent_step = 0;
  /// The even and the odd terms have a sum each, which starts with a plain product.
  bool is_in_two = false;

  float factor(int term) const { return std::ldexp(1.0F, exponent + term * exponent_step); }
  std::uint32_t mask_of(int term) const { return mask << term * mask_step; }

  std::string source() const {
    std::string text = R"(
      kernel void k(device const half* x, device const uint* w, device float* out,
                    uint i [[thread_position_in_grid]]) {
        #pragma unroll
        for (uint row = 6 * i; row != 6 * i + 6; ++row) {
          float sums[2] = {0, 0};
    )";
    for (int j = 0; j < static_cast<int>(terms); ++j) {
      const std::string sum = is_in_two && j % 2 != 0 ? "sums[1]" : "sums[0]";
      const std::string left = "float(x[8 * i + " + std::to_string(j) + "]) * 0x1p" +
                               std::to_string(exponent + j * exponent_step) + "f";
      const std::string right =
          "float(w[8 * row + " + std::to_string(j) + "] & " + std::to_string(mask_of(j)) + "u)";
      text.append("{ float a = ").append(left).append(", b = ").append(right).append("; ").append(sum);
      text += is_in_two && j < 2 ? " = a * b; }\n" : " = fma(a, b, " + sum + "); }\n";
    }
    return text + (is_in_two ? "out[row] = sums[0] + sums[1]; }}" : "out[row] = sums[0]; }}");
  }

  float sum(const Half* x, const std::uint32_t* words) const {
    std::array<float, 2> sums{};
    for (int j = 0; j < static_cast<int>(terms); ++j) {
      float& own = sums[is_in_two ? j % 2 : 0];
      const float a = x[j] * factor(j);
      const auto b = static_cast<float>(words[j] & mask_of(j));
      own = is_in_two && j < 2 ? a * b : std::fma(a, b, own);
    }
    return is_in_two ? sums[0] + sums[1] : sums[0];
  }
};

/// The first threads have one special value throughout, the next have it once, and the rest are finite.
std::vector<Half> halves() {
  constexpr std::array<std::uint16_t, 12> special = {0x0000, 0x8000, 0x0001, 0x8001, 0x03FF, 0x0400,
                                                     0x7BFF, 0xFBFF, 0x7C00, 0xFC00, 0x7E00, 0x3C01};
  const auto bits = random_values<std::uint16_t>(threads * terms, 0, 0x10000);
  return tabulate<Half>(bits.size(), [&](std::size_t at) {
    const std::size_t turn = at / terms / special.size();
    std::uint16_t own = (bits[at] & 0x7C00) == 0x7C00 ? bits[at] & 0x83FF : bits[at];
    if (turn == 0 || turn == at % terms + 1) own = special[at / terms % special.size()];
    return std::bit_cast<Half>(own);
  });
}

class QuantizedSums : public KernelTest {
 protected:
  static void check(const Form& form) {
    const std::vector<Half> x = halves();
    auto words = random_values<std::uint32_t>(threads * rows * terms, 0, 0x1p32, form.mask);
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (const std::size_t row = at / terms % rows; row < 2) words[at] = row == 0 ? 0 : ~0U;
    }
    std::vector<float> out(threads * rows);
    run(form.source(), {.threads = threads, .group = 64}, x, words, out);
    // WGSL promises neither infinities and NaNs nor the sign of a zero.
    const bool is_ieee = GetParam().device.kind() != DeviceKind::webgpu;
    for (std::size_t row = 0; row < out.size(); ++row) {
      const float expected = form.sum(&x[row / rows * terms], &words[row * terms]);
      if (!is_ieee && (!std::isfinite(expected) || (expected == 0 && out[row] == 0))) continue;
      if (std::isnan(expected) && std::isnan(out[row])) continue;
      ASSERT_EQ(std::bit_cast<std::uint32_t>(out[row]), std::bit_cast<std::uint32_t>(expected))
          << out[row] << " for " << expected << " in row " << row << " with mask " << form.mask;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, QuantizedSums, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(QuantizedSums, OfNibblesAreExact) {
  check({.mask = 15});
  check({.mask = 15, .mask_step = 2, .exponent_step = -2});
  check({.mask = 3, .mask_step = 3, .exponent_step = -3, .is_in_two = true});
}

TEST_P(QuantizedSums, AreExactAtTheEndsOfTheRange) {
  check({.mask = 1, .exponent = -24, .is_in_two = true});
  check({.mask = 0xFFFFFF, .exponent = 8});
  check({.mask = 0xFFFFFF, .exponent = -20, .exponent_step = 4, .is_in_two = true});
}

TEST_P(QuantizedSums, AreExactWithWiderIntegersAndLargerFactors) {
  check({.mask = 0x1FFFFFF});
  check({.mask = 255, .exponent = 13});
  check({.mask = 255, .exponent = -60});
}

}  // namespace
}  // namespace galvan::test
