// Launches that follow each other with no wait, so that a device may start one before the last has ended.
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr std::uint32_t threads = 2048;

class LaunchChains : public KernelTest {
 protected:
  /// The halves of one buffer take turns. `x` is all of it, so the bindings overlap, unless `is_sliced` says
  /// otherwise for a launch. Each thread reads what two other groups wrote, and overwrites what others read.
  static void check(const std::string& space, bool (*is_sliced)(std::uint32_t)) {
    const Kernel kernel =
        compile("kernel void k(" + space + R"( uint* x, device uint* y, constant uint& first,
                                                 constant uint& turn, uint i [[thread_position_in_grid]]) {
        uint value = x[first + 2047 - i] + 3 * x[first + (i + 64 * turn + 517) % 2048];
        // One group ends long after the others.
        for (uint j = i / 64 == turn % 32 ? 2000 : 1; j > 0; --j) value = (value ^ value >> 7) * 69069 + turn;
        y[i] = value;
      })");
    auto expected = random_values<std::uint32_t>(2 * threads, 0, 0x1p32);
    const Buffer both = Buffer::from(device(), expected);
    const auto half_at = [&](std::uint32_t first) { return both.slice(4 * first, 4 * threads); };
    const std::uint32_t turns = GetParam().one_thread_at_a_time ? 4 : 200;
    const Queue queue(device());
    for (std::uint32_t turn = 0; turn < turns; ++turn) {
      const std::uint32_t from = turn % 2 * threads;
      const bool sliced = is_sliced(turn);
      queue.dispatch_threads(
          kernel.pipeline(),
          {sliced ? half_at(from) : both, half_at(threads - from), sliced ? 0 : from, turn}, threads, 64);
    }
    queue.synchronize();
    // Not between the launches, where it would give each the time to end.
    for (std::uint32_t turn = 0; turn < turns; ++turn) {
      const std::uint32_t from = turn % 2 * threads;
      for (std::uint32_t i = 0; i < threads; ++i) {
        std::uint32_t value =
            expected[from + threads - 1 - i] + 3 * expected[from + (i + 64 * turn + 517) % threads];
        for (unsigned j = i / 64 == turn % 32 ? 2000 : 1; j > 0; --j)
          value = (value ^ value >> 7) * 69069 + turn;
        expected[threads - from + i] = value;
      }
    }
    EXPECT_TRUE(all_close(both.read<std::uint32_t>(), expected, {}));
  }
};

INSTANTIATE_TEST_SUITE_P(, LaunchChains, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(LaunchChains, WithOverlappingBindingsSeeEachOthersWrites) {
  check("device const", [](std::uint32_t) { return false; });
}

TEST_P(LaunchChains, SeeEachOthersWritesThroughConstantPointers) {
  check("constant", [](std::uint32_t) { return false; });
}

TEST_P(LaunchChains, MayMixOverlappingAndDistinctBindings) {
  check("device const", [](std::uint32_t turn) { return turn % 5 < 2; });
}

}  // namespace
}  // namespace galvan::test
