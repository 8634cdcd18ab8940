// Short loops along a thread's own elements, whose accesses a back end may move out of the loop.
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr unsigned threads = 75;

/// Long enough, with its branches, that the loop is not unrolled for its own sake.
std::string mixing_function() {
  std::string text = "uint mix_bits(uint v) {\n";
  for (unsigned bit = 0; bit < 12; ++bit) {
    const std::string number = std::to_string(bit);
    text.append("if (v >> ").append(number).append(" & 1) v = 5 * v + 99991 / (v % 7 + 1) + ").append(number);
    text += "; else v ^= v >> 3;\n";
  }
  return text + "return v; }\n";
}

std::uint32_t mix_bits(std::uint32_t v) {
  for (unsigned bit = 0; bit < 12; ++bit)
    v = (v >> bit & 1) != 0 ? 5 * v + 99991 / (v % 7 + 1) + bit : v ^ v >> 3;
  return v;
}

enum class Store {
  always,
  /// Only for odd inputs.
  sometimes,
  /// To the element that the next iteration reads.
  ahead,
};

class ShortRows : public KernelTest {
 protected:
  template <typename T>
  static void check(const std::string& type, unsigned count, Store store) {
    const Kernel kernel =
        compile(mixing_function() + R"(
          kernel void k(device const T* x, device T* y, device uint* last, constant uint& stride,
                        uint i [[thread_position_in_grid]]) {
            x += i * stride;
            y += i * stride;
            uint v = i;
            for (int j = 0; j < COUNT; ++j) {
              const uint own = x[j];
              v = mix_bits(v + own + (AHEAD ? y[j] : 0));
              if (!SOMETIMES || own % 2) y[j + AHEAD] = v;
            }
            last[i] = v;
          })",
                {.compile = {.defines = {{"T", type},
                                         {"COUNT", std::to_string(count)},
                                         {"AHEAD", store == Store::ahead ? "1" : "0"},
                                         {"SOMETIMES", store == Store::sometimes ? "true" : "false"}}}});
    const unsigned ahead = store == Store::ahead ? 1 : 0;
    for (const unsigned stride : {count + ahead, count + ahead + 1, 16U}) {
      const auto x = random_values<T>((threads - 1) * stride + count, 0, 256, stride);
      auto y = random_values<T>(x.size() + ahead, 0, 256);
      auto expected = y;
      const auto expected_last = tabulate<std::uint32_t>(threads, [&](std::size_t i) {
        std::uint32_t v = i;
        for (std::size_t at = i * stride; at < i * stride + count; ++at) {
          v = mix_bits(v + x[at] + ahead * expected[at]);
          if (store != Store::sometimes || x[at] % 2 != 0) expected[at + ahead] = v;
        }
        return v;
      });
      std::vector<std::uint32_t> last(threads);
      kernel({.threads = threads, .group = 32}, x, y, last, stride);
      EXPECT_TRUE(all_close(y, expected, {})) << count << " of " << type << " in rows of " << stride;
      EXPECT_EQ(last, expected_last) << count << " of " << type << " in rows of " << stride;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, ShortRows, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(ShortRows, HaveTwoToEightElements) {
  for (const unsigned count : {2, 4, 7}) check<std::uint32_t>("uint", count, Store::always);
  for (const unsigned count : {3, 8}) check<std::uint16_t>("ushort", count, Store::always);
  for (const unsigned count : {5, 6}) check<std::uint8_t>("uchar", count, Store::always);
}

TEST_P(ShortRows, KeepTheElementsThatABranchSkips) {
  check<std::uint32_t>("uint", 4, Store::sometimes);
  check<std::uint8_t>("uchar", 8, Store::sometimes);
}

TEST_P(ShortRows, SeeTheirOwnStores) {
  check<std::uint32_t>("uint", 4, Store::ahead);
}

}  // namespace
}  // namespace galvan::test
