// Copies of narrow vectors that are aligned only for their elements. Clang makes these moves of bytes.
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr unsigned threads = 40;

class VectorCopies : public KernelTest {
 protected:
  void SetUp() override {
    if (GetParam().one_thread_at_a_time)
      GTEST_SKIP() << "Metal leaves this undefined, though Apple's GPUs allow it";
  }

  /// `statement` copies the `i`th vector of type `V`, which has `N` elements, from `x` to `y`.
  static void check(const std::string& statement) {
    check<std::uint16_t>(statement, "half", 2);
    check<std::uint16_t>(statement, "half", 4);
    check<std::uint8_t>(statement, "uchar", 4);
  }

 private:
  template <typename Bits>
  static void check(const std::string& statement, const std::string& element, unsigned width) {
    const std::string vector = element + std::to_string(width);
    const Kernel kernel = compile(
        R"(void assign(device V& to, device const V& from) { to = from; }
           V same(V value) { return value; }
           kernel void k(device const T* x, device T* y, constant uint& from, constant uint& to,
                         uint i [[thread_position_in_grid]]) {
             x += from;
             y += to;
          )" +
            statement + "}",
        {.compile = {.defines = {{"T", element}, {"V", vector}, {"N", std::to_string(width)}}}});
    for (unsigned shifts = 0; shifts < width * width; ++shifts) {
      const unsigned from = shifts / width;
      const unsigned to = shifts % width;
      // As halves, these are all finite.
      const auto x = random_values<Bits>(from + threads * width, 1, sizeof(Bits) == 1 ? 0x100 : 0x7C00);
      std::vector<Bits> y(to + threads * width + 3);
      auto expected = y;
      std::copy(x.begin() + from, x.end(), expected.begin() + to);
      kernel({.threads = threads, .group = 32}, x, y, from, to);
      ASSERT_EQ(y, expected) << vector << " from element " << from << " to " << to;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, VectorCopies, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(VectorCopies, ByIndex) {
  check("((device V*)y)[i] = ((device const V*)x)[i];");
}

TEST_P(VectorCopies, ThroughAVariable) {
  check("const V value = *(device const V*)(x + N * i); *(device V*)(y + N * i) = value;");
}

TEST_P(VectorCopies, ThroughAFunction) {
  check("*(device V*)(y + N * i) = same(*(device const V*)(x + N * i));");
}

TEST_P(VectorCopies, BetweenCastPointers) {
  check("*(device V*)(y + N * i) = *(device const V*)(x + N * i);");
}

TEST_P(VectorCopies, BetweenReferences) {
  check("assign(((device V*)y)[i], ((device const V*)x)[i]);");
}

}  // namespace
}  // namespace galvan::test
