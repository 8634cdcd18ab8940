// Matrices that pass through loops, branches and barriers, where a back end may keep them in place.
#include <array>
#include <cstdint>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(MatrixFlow);

using Matrix = std::vector<float>;

/// With these, every product is exact.
Matrix random_matrix(std::uint32_t seed) {
  const auto values = random_values<int>(64, -1, 1, seed);
  return tabulate<float>(64, [&](std::size_t i) { return values[i]; });
}

Matrix multiply_add(const Matrix& a, const Matrix& b, Matrix c) {
  for (std::size_t i = 0; i < 64; ++i) {
    for (std::size_t k = 0; k < 8; ++k) c[i] += a[(i / 8 * 8) + k] * b[(k * 8) + (i % 8)];
  }
  return c;
}

TEST_P(MatrixFlow, AccumulatorsMaySwapAndOutliveTheirProducts) {
  const Kernel kernel = compile(R"(
    kernel void k(device const float* in_a, device const float* in_b, device float* out_x, device float* out_y,
                  device float* out_before, constant uint& rounds, constant uint& choices) {
      simdgroup_float8x8 a, x(1.0f), y, before(0.0f);
      simdgroup_load(a, in_a);
      simdgroup_load(y, in_b);
      for (uint round = 0; round < rounds; ++round) {
        if (choices >> round & 1) {
          before = x;
          simdgroup_multiply_accumulate(x, a, y, x);
        }
        threadgroup_barrier(mem_flags::mem_none);
        const simdgroup_float8x8 other = y;
        y = x;
        x = other;
      }
      simdgroup_multiply_accumulate(before, before, a, before);
      simdgroup_store(x, out_x);
      simdgroup_store(y, out_y);
      simdgroup_store(before, out_before);
    })");
  const Matrix a = random_matrix(1);
  const Matrix b = random_matrix(2);
  for (const auto& [rounds, choices] : {std::pair{0U, 0U}, {1U, 1U}, {4U, 0b1011U}, {5U, 0b00110U}}) {
    Matrix x = tabulate<float>(64, [](std::size_t i) { return i % 9 == 0; });
    Matrix y = b;
    Matrix before(64);
    for (unsigned round = 0; round < rounds; ++round) {
      if ((choices >> round & 1) != 0) x = multiply_add(a, y, before = x);
      std::swap(x, y);
    }
    std::array out{Matrix(64), Matrix(64), Matrix(64)};
    kernel({.groups = 1, .group = 32}, a, b, out[0], out[1], out[2], rounds, choices);
    EXPECT_EQ(out, (std::array{x, y, multiply_add(before, a, before)})) << rounds << " rounds";
  }
}

TEST_P(MatrixFlow, AnOperandIsWhatMemoryHeldWhenItWasLoaded) {
  const Matrix a = random_matrix(3);
  const Matrix b = random_matrix(4);
  Matrix out(64);
  run(R"(kernel void k(device const float* in_a, device const float* in_b, device float* out,
                       uint lane [[thread_index_in_simdgroup]]) {
           threadgroup half staged[8][12];
           simdgroup_half8x8 a, b;
           for (uint i = lane; i < 64; i += 32) staged[i / 8][i % 8] = in_a[i];
           simdgroup_barrier(mem_flags::mem_threadgroup);
           simdgroup_load(a, staged[0], 12);
           simdgroup_barrier(mem_flags::mem_threadgroup);
           for (uint i = 0; i < 2; ++i) staged[lane % 8][lane / 8 + 4 * i] = in_b[lane + 32 * i];
           simdgroup_barrier(mem_flags::mem_threadgroup);
           simdgroup_load(b, staged[0], 12, 0, true);
           simdgroup_float8x8 sum;
           simdgroup_load(sum, in_b);
           simdgroup_multiply_accumulate(sum, a, b, sum);
           simdgroup_store(sum, out);
         })",
      {.groups = 1, .group = 32}, a, b, out);
  EXPECT_EQ(out, multiply_add(a, b, b));
}

}  // namespace
}  // namespace galvan::test
