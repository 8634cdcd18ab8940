// Simdgroups with different roles, where no write lies on the reader's own path.
#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(BarrierRoles);

TEST_P(BarrierRoles, ALoopSeesWhatASimdgroupWroteBeforeItLeft) {
  constexpr unsigned rounds = 5;
  std::vector<std::uint32_t> x(32 * rounds);
  std::vector<std::uint32_t> sums(32);
  run(R"(kernel void k(device uint* x, device uint* sums, constant uint& rounds,
                       uint i [[thread_position_in_threadgroup]]) {
           if (i >= 32) {
             for (uint at = i - 32; at < 32 * rounds; at += 32) x[at] = at + 1;
             return;
           }
           uint sum = 0;
           for (uint round = 0; round < rounds; ++round) {
             threadgroup_barrier(mem_flags::mem_device);
             sum += x[32 * round + i];
             threadgroup_barrier(mem_flags::mem_device);
           }
           sums[i] = sum;
         })",
      {.threads = 64, .group = 64}, x, sums, rounds);
  EXPECT_EQ(sums, tabulate<std::uint32_t>(
                      32, [](std::size_t i) { return rounds * (i + 1) + 16 * rounds * (rounds - 1); }));
}

}  // namespace
}  // namespace galvan::test
