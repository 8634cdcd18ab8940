#include <string>

#include "support/kernel_test.h"

// Loops that pass data through threadgroup memory. A back end may start their loads early, and read their
// matrices in a layout of its own.
namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(TiledLoop);

/// Small integers make every product exact, in any type and any order.
std::vector<float> small_integers(std::size_t count, std::uint32_t seed) {
  const auto values = random_values<int>(count, -4, 4, seed);
  return {values.begin(), values.end()};
}

// 16 x depth times depth x 16, by two simdgroups. With `flip`, the tiles are stored transposed.
constexpr const char* tiled_product = R"(
  kernel void k(device const float* a, device const float* b, device float* c, constant uint& depth,
                uint tid [[thread_index_in_threadgroup]], uint simdgroup [[simdgroup_index_in_threadgroup]]) {
    threadgroup T memory[2 * 16 * pitch + 16];
    threadgroup T* a_tile = memory + skew;
    threadgroup T* b_tile = a_tile + 16 * pitch;
    simdgroup_float8x8 sums[2] = {simdgroup_float8x8(0), simdgroup_float8x8(0)};
    for (uint start = 0; start < depth; start += 16) {
      threadgroup_barrier(mem_flags::mem_threadgroup);
      for (uint part = 0; part < 4; ++part) {
        const uint row = part * 4 + tid / 16, column = tid % 16;
        const uint place = flip ? column * pitch + row : row * pitch + column;
        a_tile[place] = T(a[row * depth + start + column]);
        b_tile[place] = T(b[(start + row) * 16 + column]);
      }
      threadgroup_barrier(mem_flags::mem_threadgroup);
      for (uint k = 0; k < 16; k += 8) {
        simdgroup_matrix<T, 8> left, right;
        simdgroup_load(right, b_tile, pitch, flip ? ulong2(k, 8 * simdgroup) : ulong2(8 * simdgroup, k), flip);
        for (uint i = 0; i < 2; ++i) {
          simdgroup_load(left, a_tile, pitch, flip ? ulong2(8 * i, k) : ulong2(k, 8 * i), flip);
          simdgroup_multiply_accumulate(sums[i], left, right, sums[i]);
        }
      }
    }
    for (uint i = 0; i < 2; ++i) simdgroup_store(sums[i], c, 16, ulong2(8 * simdgroup, 8 * i));
  })";

TEST_P(TiledLoop, MultipliesTilesOfEachLayout) {
  for (const std::string layout : {"using T = half; enum { pitch = 24, skew = 0, flip = 0 };",
                                   "using T = bfloat; enum { pitch = 16, skew = 8, flip = 1 };",
                                   "using T = float; enum { pitch = 20, skew = 0, flip = 0 };",
                                   "using T = float; enum { pitch = 16, skew = 4, flip = 1 };"}) {
    const Kernel kernel = compile(layout + tiled_product);
    for (const unsigned depth : {16, 48}) {
      const auto a = small_integers(16 * depth, 1);
      const auto b = small_integers(depth * 16, 2);
      std::vector<float> c(16 * 16);
      kernel({.groups = 1, .group = 64}, a, b, c, depth);
      const auto expected = tabulate<float>(c.size(), [&](std::size_t i) {
        float sum = 0;
        for (std::size_t k = 0; k < depth; ++k) sum += a[i / 16 * depth + k] * b[k * 16 + i % 16];
        return sum;
      });
      EXPECT_EQ(c, expected) << layout << " depth " << depth;
    }
  }
}

TEST_P(TiledLoop, AMatrixKeepsWhatItsTileHeldWhenItWasLoaded) {
  const auto in = small_integers(128, 3);
  std::vector<float> out(64);
  run(R"(kernel void k(device const float* in, device float* out, uint lane [[thread_index_in_simdgroup]]) {
           threadgroup half tile[64];
           simdgroup_half8x8 factors[2];
           for (uint i = 0; i < 2; ++i) {
             simdgroup_barrier(mem_flags::mem_threadgroup);
             tile[lane] = in[64 * i + lane];
             tile[32 + lane] = in[64 * i + 32 + lane];
             simdgroup_barrier(mem_flags::mem_threadgroup);
             simdgroup_load(factors[i], tile);
           }
           simdgroup_float8x8 product;
           simdgroup_multiply(product, factors[0], factors[1]);
           simdgroup_store(product, out);
         })",
      {.groups = 1, .group = 32}, in, out);
  EXPECT_EQ(out, tabulate<float>(64, [&](std::size_t i) {
              float sum = 0;
              for (std::size_t k = 0; k < 8; ++k) sum += in[i / 8 * 8 + k] * in[64 + k * 8 + i % 8];
              return sum;
            }));
}

TEST_P(TiledLoop, EachRoundGetsItsOwnData) {
  const Kernel kernel = compile(R"(
    kernel void k(device const uchar4* x, device const short* y, device int* out, constant uint& rounds,
                  uint t [[thread_index_in_threadgroup]]) {
      threadgroup int staged[64];
      int sum = 0;
      uint phase = 0;
      for (uint round = 0; round < rounds; ++round) {
        staged[t] = x[t].x + x[t].w;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        sum = 3 * sum + staged[63 - t] + y[round * 64 + t];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        phase = phase == 2 ? 0 : phase + 1;
        x += phase == 0 ? 64 : 0;
      }
      out[t] = sum;
    })");
  const auto x = random_values<std::uint8_t>(3 * 64 * 4, 0, 256);
  const auto y = random_values<std::int16_t>(7 * 64, -999, 999);
  for (const unsigned rounds : {0, 1, 7}) {
    std::vector<int> out(64, -1);
    kernel({.groups = 1, .group = 64}, x, y, out, rounds);
    EXPECT_EQ(out, tabulate<int>(64, [&](std::size_t t) {
                int sum = 0;
                for (std::size_t round = 0; round < rounds; ++round) {
                  const std::size_t first = (round / 3 * 64 + 63 - t) * 4;
                  sum = 3 * sum + x[first] + x[first + 3] + y[round * 64 + t];
                }
                return sum;
              }));
  }
}

}  // namespace
}  // namespace galvan::test
