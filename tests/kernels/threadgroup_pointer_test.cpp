#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(ThreadgroupPointers);

using Ints = std::vector<std::int32_t>;

TEST_P(ThreadgroupPointers, MayFillATable) {
  Ints out = tabulate<std::int32_t>(64, [](int t) { return t / 3; });
  run(R"(
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]]) {
      threadgroup int a[64], b[64];
      threadgroup int* sides[2] = {a, b};
      a[t] = t;
      b[t] = 100 + t;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[t] = sides[out[t] % 2][63 - t];
    })",
      {.threads = 64, .group = 64}, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(64, [](int t) { return t / 3 % 2 * 100 + 63 - t; }));
}

TEST_P(ThreadgroupPointers, KeepTheirPlaceInAStructAndDifferFromNull) {
  Ints out(64, 1);
  run(R"(
    struct View { char tag; threadgroup int* data; int index; };
    kernel void k(device int* out, uint t [[thread_position_in_threadgroup]]) {
      threadgroup int a[64], b[64];
      View views[3];
      for (int i = 0; i < 3; ++i) views[(i + out[t]) % 3] = {char(7), i == 0 ? a : i == 1 ? b : nullptr, 5 + i};
      a[t] = t;
      b[t] = 100 + t;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      const View view = views[t % 3];
      out[t] = view.data ? view.data[view.index] + view.tag : -1;
    })",
      {.threads = 64, .group = 64}, out);
  EXPECT_EQ(out, tabulate<std::int32_t>(64, [](int t) { return Ints{-1, 5 + 7, 106 + 7}[t % 3]; }));
}

}  // namespace
}  // namespace galvan::test
