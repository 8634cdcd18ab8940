#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(StdlibSimdgroupMatrix);

constexpr Grid one_simdgroup = {.groups = 1, .group = 32};

TEST_P(StdlibSimdgroupMatrix, LanesHoldApplesLayout) {
  const auto counting = tabulate<float>(64, [](std::size_t i) { return i; });
  std::vector<float> held(64);
  std::vector<float> diagonal(64);
  run(R"(kernel void k(const device float* in, device float* held, device float* diagonal,
                       uint lane [[thread_index_in_simdgroup]]) {
           simdgroup_float8x8 m;
           simdgroup_load(m, in);
           held[2 * lane] = m.thread_elements()[0];
           held[2 * lane + 1] = m.thread_elements()[1];
           simdgroup_store(simdgroup_float8x8(3.0f), diagonal);
         })",
      one_simdgroup, counting, held, diagonal);
  EXPECT_EQ(held, tabulate<float>(64, [](std::size_t i) {
              const std::size_t lane = i / 2;
              const std::size_t row = 4 * (lane / 16) + lane / 2 % 4;
              return 8 * row + 4 * (lane / 8 % 2) + 2 * (lane % 2) + i % 2;
            }));
  EXPECT_EQ(diagonal, tabulate<float>(64, [](std::size_t i) { return i % 9 == 0 ? 3 : 0; }));
}

TEST_P(StdlibSimdgroupMatrix, LoadsAndStoresWithStrideOriginAndTranspose) {
  const auto in = tabulate<Half>(130, [](std::size_t i) { return i; });
  std::vector<Half> out(110, -1.0f);
  run(R"(kernel void k(const device half* in, device half* out, constant uint& stride) {
           threadgroup half staged[64];
           simdgroup_half8x8 m;
           simdgroup_load(m, in, stride, ulong2(3, 1), true);
           simdgroup_store(m, staged, 8, 0, true);
           simdgroup_barrier(mem_flags::mem_threadgroup);
           simdgroup_load(m, staged);
           simdgroup_store(m, out, 11, ulong2(1, 2), true);
         })",
      one_simdgroup, in, out, 13u);
  std::vector<float> expected(110, -1);
  for (std::size_t row = 0; row < 8; ++row) {
    for (std::size_t column = 0; column < 8; ++column) {
      expected[(2 + column) * 11 + 1 + row] = in[(1 + row) * 13 + 3 + column];
    }
  }
  EXPECT_TRUE(all_close(out, expected, {}));
}

/// Small integers make every product exact, in any type and any order.
template <typename T>
std::vector<T> random_matrix(std::uint32_t seed) {
  const auto values = random_values<int>(64, -4, 4, seed);
  return tabulate<T>(64, [&](std::size_t i) { return values[i]; });
}

template <typename A, typename B, typename C>
void expect_products(const Executor& executor, const std::string& types) {
  const auto a = random_matrix<A>(1);
  const auto b = random_matrix<B>(2);
  const auto c = random_matrix<C>(3);
  std::vector<C> out(192);
  Kernel(executor, types + R"(
    kernel void k(const device A* as, const device B* bs, const device C* cs, device C* out) {
      simdgroup_matrix<A, 8, 8> a;
      simdgroup_matrix<B, 8, 8> b;
      simdgroup_matrix<C, 8, 8> c, d;
      simdgroup_load(a, as);
      simdgroup_load(b, bs);
      simdgroup_load(c, cs);
      simdgroup_multiply(d, a, b);
      simdgroup_store(d, out);
      simdgroup_store(c * make_filled_simdgroup_matrix<C, 8>(2.0f), out + 128);
      simdgroup_multiply_accumulate(c, a, b, c);
      simdgroup_store(c, out + 64);
    })")(one_simdgroup, a, b, c, out);

  std::vector<double> expected(out.size());
  for (std::size_t i = 0; i < 64; ++i) {
    for (std::size_t k = 0; k < 8; ++k) {
      expected[i] += a[i / 8 * 8 + k] * b[k * 8 + i % 8];
      expected[128 + i] += 2 * c[i / 8 * 8 + k];
    }
    expected[64 + i] = expected[i] + c[i];
  }
  EXPECT_TRUE(all_close(out, expected, {})) << types;
}

TEST_P(StdlibSimdgroupMatrix, MultipliesEachType) {
  expect_products<float, float, float>(GetParam(), "using A = float; using B = A; using C = A;");
  expect_products<Half, Half, Half>(GetParam(), "using A = half; using B = A; using C = A;");
  expect_products<BFloat, BFloat, BFloat>(GetParam(), "using A = bfloat; using B = A; using C = A;");
}

TEST_P(StdlibSimdgroupMatrix, MultipliesMixedTypes) {
  expect_products<Half, Half, float>(GetParam(), "using A = half; using B = half; using C = float;");
  expect_products<float, BFloat, Half>(GetParam(), "using A = float; using B = bfloat; using C = half;");
}

// Three products, so that two share an instruction and one has its own. Operands of 11 bits are exact in
// TF32, and longer ones are rounded to the nearest, if at all.
TEST_P(StdlibSimdgroupMatrix, MultipliesWithTf32Allowed) {
  const auto whole = random_values<int>(192, -2047, 2047, 4);
  const auto a = tabulate<float>(192, [&](std::size_t i) { return whole[i]; });
  const auto b = random_matrix<float>(5);
  std::vector<double> expected(192);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t k = 0; k < 8; ++k) expected[i] += a[i / 8 * 8 + k] * b[k * 8 + i % 8];
  }
  for (const std::string load :
       {"simdgroup_load(b, bs);", "simdgroup_load(b, tile);", "simdgroup_load(b, tile + 64, 8, 0, true);"}) {
    const Kernel multiply = compile(R"(
      kernel void k(const device float* as, const device float* bs, device float* out,
                    uint lane [[thread_index_in_simdgroup]]) {
        threadgroup float tile[128];
        for (uint i = lane; i < 64; i += 32) tile[i] = tile[64 + i % 8 * 8 + i / 8] = bs[i];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        simdgroup_float8x8 a, b, c[3];)" +
                                        load + R"(
        for (int i = 0; i < 3; ++i) {
          simdgroup_load(a, as + 64 * i);
          simdgroup_multiply(c[i], a, b);
        }
        for (int i = 0; i < 3; ++i) simdgroup_store(c[i], out + 64 * i);
      })",
                                    {.compile = {.allow_tf32 = true}});
    std::vector<float> out(192);
    multiply(one_simdgroup, a, b, out);
    EXPECT_TRUE(all_close(out, expected, {})) << load;

    constexpr float long_one = 1 + 0x3p-12F;
    multiply(one_simdgroup, std::vector(192, long_one), std::vector(64, 1.0F), out);
    EXPECT_TRUE(out[0] == 8 * long_one || out[0] == 8 * (1 + 0x1p-10F)) << out[0];
  }
}

}  // namespace
}  // namespace galvan::test
