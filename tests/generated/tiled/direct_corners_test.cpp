// Kernels for the conditions of stage-factors that random ones seldom meet. Each is a small GEMM whose
// factors come straight from buffers, with a few lines of its own.

#include <gtest/gtest.h>

#include "generated/tiled/draft.h"
#include "generated/tiled/runs.h"

namespace galvan::test::tiled {
namespace {

/// `before` and `after` stand around the loop, and `step` ends each iteration. All may change `extra`.
struct Corner {
  const char* name;
  const char* before = "";
  /// Element `e` of a lane in tile `i` of the left factor. `from` starts at the lane's first.
  const char* element = "from[i * 8 + e]";
  const char* step = "from += 32;";
  const char* after = "";
  unsigned threads = 64;
};

/// Each simdgroup writes all that it will read.
constexpr const char* own_tiles =
    "from = own + row * 96 + column; for (uint i = lane; i < 768; i += 32) own[i] = a[i + group + sg]; "
    "simdgroup_barrier(mem_flags::mem_device);";

const Corner corners[] = {
    {.name = "rows_run_backwards", .before = "from += 8192 - row * int(zero + 200);"},
    {.name = "rows_are_all_one", .before = "from = a + row * zero + column + sg * 32;"},
    {.name = "rows_grow_with_each_step", .element = "from[row * k * 8 + i * 8 + e]"},
    {.name = "row_length_is_a_product", .before = "from += row * (zero + 2) * (g.x + 1);"},
    {.name = "row_length_is_a_negative_short", .before = "from += 4096 + row * char(zero + 200);"},
    {.name = "step_differs_between_rows", .step = "from += row * 8 + zero;"},
    {.name = "step_comes_from_a_buffer", .step = "from += words[k] % 64;"},
    {.name = "offset_cancels_in_64_bits",
     .before = "from += (ulong(zero + 3) << 32) + 5; from -= ulong(zero * 2 + 6) << 31;"},
    {.name = "offset_wraps_within_a_row", .element = "a[uchar(row * 32 + column + k * 12 + i * 8 + e)]"},
    {.name = "offset_is_a_sum_over_a_simdgroup", .before = "from += simd_sum(words[t] % 4);"},
    {.name = "offset_comes_out_of_an_uneven_loop",
     .before = "uint n = 0; do n += words[n] % 7 + 1; while (n < sg * 20 + zero); from += n;"},
    {.name = "offset_waits_in_a_private_array",
     .before = "uint n[64] = {}; n[words[t] % 2] = t; from += n[words[0] % 2];"},
    {.name = "offset_is_read_at_two_times",
     .before = "threadgroup uint n; uint m = 0; for (uint i = 0; i < zero + 2; ++i) { "
               "if (t == 0) n = i * 8; BARRIER; if (sg == i) m = n; BARRIER; } from += m;"},
    {.name = "offsets_swap",
     .before = "uint n = zero, m = 40;",
     .element = "from[n + i * 8 + e]",
     .step = "const uint old = n; n = m; m = old + 8;"},
    {.name = "pointers_swap",
     .before = "auto next = b + t * 2;",
     .step = "const auto old = from; from = next; next = old + 32;"},
    {.name = "tiles_have_pointers_of_their_own",
     .before = "auto next = from + 16;",
     .element = "(i < 2 ? from : next)[i % 2 * 8 + e]",
     .step = "from += 32; next += 64;"},
    {.name = "lanes_take_two_buffers", .element = "(row < 4 ? from : b + t * 8)[i * 2 + e]"},
    {.name = "elements_come_from_the_step_before",
     .before = "half last = 1;",
     .element = "i + e == 0 ? last : from[i * 8 + e]",
     .step = "last = from[0]; from += 32;"},
    {.name = "elements_are_two_in_one",
     .element =
         "as_type<half>(ushort(as_type<ushort>(from[i * 8 + e]) | as_type<ushort>(from[32]) >> 15 << 15))"},
    {.name = "elements_are_shuffled_down", .element = "simd_shuffle_down(from[i * 8 + e], 8)"},
    {.name = "elements_are_shuffled_in_quads", .element = "quad_shuffle(from[i * 8 + e], lane % 4 ^ 3)"},
    {.name = "elements_lie_at_odd_addresses",
     .before = "device uchar* odd = (device uchar*)own + 1; for (uint i = lane; i < 760; i += 32) "
               "*(device packed_uchar2*)(odd + i * 2) = as_type<uchar2>(a[i + group]); "
               "simdgroup_barrier(mem_flags::mem_device); "
               "struct __attribute__((packed)) Odd { half value; };",
     .element = "((device const Odd*)odd)[k * 128 + row * 32 + column + i * 8 + e].value"},
    {.name = "buffer_is_written_before_and_after",
     .before = own_tiles,
     .after = "simdgroup_barrier(mem_flags::mem_device); for (uint i = lane; i < 768; i += 32) own[i] = 1;"},
    {.name = "buffer_is_written_in_the_loop",
     .before = own_tiles,
     .step = "simdgroup_barrier(mem_flags::mem_device); own[lane] = k; "
             "simdgroup_barrier(mem_flags::mem_device);"},
    {.name = "buffer_takes_a_matrix_in_the_loop",
     .before = own_tiles,
     .step = "simdgroup_barrier(mem_flags::mem_device); simdgroup_store(simdgroup_half8x8(k), own, 96); "
             "simdgroup_barrier(mem_flags::mem_device);"},
    {.name = "buffer_is_written_between_rounds",
     .before = "for (uint round = 0; round < zero + 3; ++round) { from = own + row * 96 + column; "
               "for (uint i = lane; i < 768; i += 32) own[i] = a[i + group + round]; "
               "simdgroup_barrier(mem_flags::mem_device);",
     .after = "simdgroup_barrier(mem_flags::mem_device); }"},
    {.name = "pointer_goes_on_in_the_next_round",
     .before = "for (uint round = 0; round < zero + 2; ++round) {",
     .after = "from -= 8; }"},
    {.name = "pointer_is_used_afterwards", .after = "extra = uint(from - a) + uint(int(*from));"},
    {.name = "simdgroup_returns_first", .before = "if (sg == g.x % 4) return;"},
    {.name = "simdgroup_leaves_the_loop", .step = "from += 32; if (k == sg) break;"},
    {.name = "memory_is_nearly_full",
     .before = "threadgroup uchar full[31743]; full[words[0] % 31000 + t] = t + g.x;",
     .after = "BARRIER; extra = full[words[0] % 31000 + 63 - t];"},
    {.name = "group_has_three_simdgroups", .threads = 96},
};

GeneratedKernel kernel_for(const Corner& corner, unsigned fewest_groups) {
  constexpr unsigned width = 16;
  const unsigned height = (fewest_groups + 4 * width - 1) / (4 * width) * 4;
  const unsigned threads = corner.threads * width * height;
  const unsigned inputs = 16384 + 1024 * height;
  return {.name = corner.name,
          .source = join("namespace ", corner.name, R"( {
#define BARRIER threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup)
kernel void k(device const half* a, device const half* b, device const uint* words, constant uint& zero,
              device float* out, device uint* extras, device half* scratch,
              uint2 g [[threadgroup_position_in_grid]], uint t [[thread_index_in_threadgroup]],
              uint sg [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]) {
  const uint group = g.y * 16 + g.x, simdgroup = group * )",
                         corner.threads / 32, R"( + sg;
  const int row = (lane / 4 & 4) + lane / 2 % 4, column = (lane / 4 & 2) * 2 + lane % 2 * 2;
  device half* own = scratch + simdgroup * 768;
  device const half* from = a + ((g.y + sg) * 8 + row) * 128 + column;
  uint extra = 0;
  simdgroup_float8x8 sum(0);
  )",
                         corner.before, R"(
  for (uint k = 0; k < zero + 3; ++k) {
    #pragma clang loop unroll(full)
    for (uint i = 0; i < 4; ++i) {
      simdgroup_half8x8 x, y;
      #pragma clang loop unroll(full)
      for (uint e = 0; e < 2; ++e) x.thread_elements()[e] = )",
                         corner.element, R"(;
      simdgroup_load(y, b + (g.x + sg) * 8 + (k * 32 + i * 8) * 64, 64);
      simdgroup_multiply_accumulate(sum, x, y, sum);
    }
    )",
                         corner.step, "\n  }\n  ", corner.after, R"(
  simdgroup_store(sum, out + simdgroup * 64);
  extras[simdgroup * 32 + lane] = extra;
}
}
)"),
          .launch = {.threads = {corner.threads * width, height, 1}, .group = {corner.threads, 1, 1}},
          .bindings = {{"input", "a", "hh", inputs},
                       {"input", "b", "hh", inputs},
                       {"input", "words", "bbbb", 256},
                       {"bytes", "zero", "0000", 1},
                       {"output", "out", "ffff", 2 * threads},
                       {"output", "extras", "0000", threads},
                       {"output", "scratch", "hh", 24 * threads}}};
}

TEST(Tiled, DirectCornersAgreeWithTheOracle) {
  for (const std::string& device : device_names()) {
    std::vector<TiledKernel> kernels;
    for (const Corner& corner : corners) kernels.push_back({kernel_for(corner, fewest_groups(device))});
    expect_agreement(kernels, device);
  }
}

}  // namespace
}  // namespace galvan::test::tiled
