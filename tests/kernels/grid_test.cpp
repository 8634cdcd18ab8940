// Thread positions, for grids that the group divides and grids that it does not (sections 4.4.1 and 5.2.3.6).
#include <algorithm>
#include <array>
#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(Grids);

using Words = std::vector<std::uint32_t>;
using Triple = std::array<std::uint32_t, 3>;

struct Shape {
  Triple threads;
  Triple group;

  Grid grid() const {
    return {.threads = {threads[0], threads[1], threads[2]}, .group = {group[0], group[1], group[2]}};
  }
  std::size_t count() const { return std::size_t{threads[0]} * threads[1] * threads[2]; }
  Triple position(std::uint32_t index) const {
    return {index % threads[0], index / threads[0] % threads[1], index / threads[0] / threads[1]};
  }
};

constexpr auto shapes = std::to_array<Shape>({
    {{1, 1, 1}, {1, 1, 1}},
    {{256, 1, 1}, {64, 1, 1}},
    {{1100, 1, 1}, {1024, 1, 1}},
    {{101, 1, 1}, {40, 1, 1}},
    {{5, 1, 1}, {64, 1, 1}},
    {{64, 7, 1}, {32, 4, 1}},
    {{70, 9, 1}, {32, 4, 1}},
    {{37, 21, 1}, {16, 16, 1}},
    {{3, 100, 1}, {1, 64, 1}},
    {{11, 7, 6}, {5, 3, 4}},
    {{45, 3, 5}, {20, 2, 3}},
    {{2, 2, 150}, {1, 1, 100}},
});

Words expected_attributes(const Shape& shape, std::uint32_t thread) {
  const Triple position = shape.position(thread);
  Words words;
  Triple in_group{};
  Triple size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t nominal = shape.group[axis];
    const std::uint32_t group = position[axis] / nominal;
    in_group[axis] = position[axis] % nominal;
    size[axis] = std::min(nominal, shape.threads[axis] - group * nominal);
    words.insert(words.end(),
                 {in_group[axis], group, size[axis], nominal, (shape.threads[axis] + nominal - 1) / nominal});
  }
  const std::uint32_t index = (in_group[2] * size[1] + in_group[1]) * size[0] + in_group[0];
  const std::uint32_t total = size[0] * size[1] * size[2];
  words.insert(words.end(),
               {index, index % 32, index / 32, (total + 31) / 32, std::min(32U, total - index / 32 * 32)});
  return words;
}

TEST_P(Grids, EdgeGroupsAreSmallerAndPackedByTheirOwnSize) {
  const Kernel kernel = compile(R"(
    kernel void k(device uint* out, uint3 p [[thread_position_in_grid]], uint3 n [[threads_per_grid]],
                  uint3 in_group [[thread_position_in_threadgroup]], uint3 group [[threadgroup_position_in_grid]],
                  uint3 size [[threads_per_threadgroup]], uint3 nominal [[dispatch_threads_per_threadgroup]],
                  uint3 groups [[threadgroups_per_grid]], uint index [[thread_index_in_threadgroup]],
                  uint lane [[thread_index_in_simdgroup]], uint simdgroup [[simdgroup_index_in_threadgroup]],
                  uint simdgroups [[simdgroups_per_threadgroup]]) {
      out += 20 * ((p.z * n.y + p.y) * n.x + p.x);
      for (int axis = 0; axis < 3; ++axis) {
        *out++ = in_group[axis], *out++ = group[axis], *out++ = size[axis], *out++ = nominal[axis];
        *out++ = groups[axis];
      }
      *out++ = index, *out++ = lane, *out++ = simdgroup, *out++ = simdgroups, *out++ = simd_sum(1u);
    })");
  for (const Shape& shape : shapes) {
    Words expected;
    for (std::uint32_t thread = 0; thread < shape.count(); ++thread) {
      for (const std::uint32_t word : expected_attributes(shape, thread)) expected.push_back(word);
    }
    Words out(expected.size());
    kernel(shape.grid(), out);
    EXPECT_EQ(out, expected) << testing::PrintToString(shape.threads) << " in "
                             << testing::PrintToString(shape.group);
  }
}

TEST_P(Grids, EachThreadRunsOnceAndNoOtherDoes) {
  const Kernel kernel = compile(R"(
    kernel void k(device uint* out, uint3 p [[thread_position_in_grid]], uint3 n [[threads_per_grid]]) {
      out[(p.z * n.y + p.y) * n.x + p.x] += 1 + p.x + 2000 * p.y + 1000000 * p.z;
    })");
  for (const Shape& shape : shapes) {
    Words out(shape.count() + 64);
    kernel(shape.grid(), out);
    EXPECT_EQ(out, tabulate<std::uint32_t>(out.size(),
                                           [&](std::uint32_t thread) {
                                             const auto [x, y, z] = shape.position(thread);
                                             return thread < shape.count() ? 1 + x + 2000 * y + 1000000 * z
                                                                           : 0;
                                           }))
        << testing::PrintToString(shape.threads) << " in " << testing::PrintToString(shape.group);
  }
}

TEST_P(Grids, AKernelWithNoVectorPositionMayHaveGroupsOfSeveralRows) {
  const Kernel kernel = compile(R"(
    kernel void k(device uint* out, uint i [[thread_index_in_threadgroup]], uint x [[thread_position_in_threadgroup]],
                  uint simdgroup [[simdgroup_index_in_threadgroup]], uint count [[simdgroups_per_threadgroup]]) {
      out[i] = x + 1000 * simdgroup + 10000 * count;
    })");
  for (const Size group : {Size(128), Size(32, 4), Size(32, 1, 4)}) {
    Words out(128);
    kernel({.groups = 1, .group = group}, out);
    EXPECT_EQ(out, tabulate<std::uint32_t>(
                       128, [&](std::size_t i) { return i % group.x + 1000 * (i / 32) + 40000; }));
  }
}

TEST_P(Grids, MayHaveOver65535GroupsOnAnyAxis) {
  const Kernel kernel = compile(R"(
    kernel void k(device uint* out, uint3 group [[threadgroup_position_in_grid]]) {
      out[group.x + group.y + group.z] = group.x + 2 * group.y + 3 * group.z;
    })");
  constexpr std::uint32_t count = 70000;
  std::uint32_t factor = 0;
  for (const Size groups : {Size{count, 1, 1}, Size{1, count, 1}, Size{1, 1, count}}) {
    Words out(count);
    kernel({.groups = groups}, out);
    ++factor;
    EXPECT_EQ(out, tabulate<std::uint32_t>(count, [&](std::uint32_t group) { return factor * group; }));
  }
}

}  // namespace
}  // namespace galvan::test
