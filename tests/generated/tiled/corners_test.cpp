// Kernels for the conditions of the passes in src/ir/tiling that random ones seldom meet. Each is a small
// GEMM that those passes rewrite, with a few lines of its own.

#include <gtest/gtest.h>

#include "galvan/device.h"
#include "generated/tiled/draft.h"
#include "generated/tiled/runs.h"

namespace galvan::test::tiled {
namespace {

/// `before` and `after` stand around the loop, and may change `extra`.
struct Corner {
  const char* name;
  const char* before = "";
  /// Element `i` of the four that a thread puts into the left tile in step `k`.
  const char* fill = "from[i]";
  const char* after = "";
  const char* steps = "zero + 5";
  unsigned parameter_words = 64;
  /// Mesa takes minutes over it, and tiles do not grow on WebGPU.
  bool is_slow_on_webgpu = false;
};

const Corner corners[] = {
    {.name = "value_by_y_passes_a_branch_by_x",
     .before = "extra = words[g.y]; if (g.x % 3 == 1) extra = 7 / (words[t] % 4 + 1);"},
    {.name = "value_by_x_passes_a_branch_by_y",
     .after = "extra = words[g.x]; if (t < g.y) extra = 5 / (words[t] % 4 + 1);"},
    {.name = "value_by_y_leaves_a_loop_by_x",
     .before = "extra = words[g.y]; "
               "for (uint i = 0; i < g.x % 4; ++i) if (words[i + t] % 2 == 0) { extra = i; break; }"},
    {.name = "fill_calls_a_native_function", .fill = "from[i] + half(rint(fast::exp2(float(k % 4))))"},
    {.name = "fill_has_a_narrow_induction", .fill = "from[i] + half(uchar(k * 100 + t) % 8)"},
    {.name = "start_has_an_unsigned_offset",
     .before = "from += long(0x80000000u + zero + t) - long(0x80000000u + zero * 2) - long(t / 2 * 2);"},
    {.name = "start_has_a_negative_offset", .before = "from += 64; from += short(zero - t);"},
    {.name = "start_has_an_offset_that_wraps", .before = "from += uchar(zero + 250 + t * 8);"},
    {.name = "start_has_lanes_that_cancel", .before = "from += long(t) - long(lane); from += long(t) * 8;"},
    {.name = "start_is_one_of_two_buffers", .before = "if (t % 8 < 4) from = b + t;"},
    {.name = "start_comes_out_of_a_loop",
     .before = "for (uint i = 0; i < t % 3 + zero; ++i) from += words[i] % 8;"},
    {.name = "pointer_may_be_unset",
     .after = "threadgroup uint* p; if (t < 9 + zero) { words_out[t] = 1; p = shared + t; } BARRIER; "
              "shared[t + 32] = t; BARRIER; if (words[t] % 2 == 0 && t < 5) { *p = g.x; extra = p[33]; }"},
    {.name = "pointer_may_be_null",
     .after =
         "threadgroup uint* p = t < 9 + zero ? shared + t : nullptr; shared[t] = g.y; BARRIER; "
         "if (words[t] % 2 == 0 && p) extra = *p; BARRIER; shared[t] = t; BARRIER; extra += shared[31 - t];"},
    {.name = "pointer_is_one_of_two_variables",
     .after =
         "threadgroup uint other[32]; other[t] = 1; shared[t] = 2; BARRIER; "
         "(words[t] % 2 ? other : shared)[t] = g.x; BARRIER; extra = other[31 - t] * 64 + shared[t ^ 1];"},
    {.name = "pointers_are_compared",
     .after =
         "shared[t] = g.x; shared[t + 32] = g.y; BARRIER; "
         "for (threadgroup uint* p = shared + t; p < shared + 64; p += 7 + zero) extra += *p + (p - shared); "
         "BARRIER; shared[t] = t; BARRIER; extra += shared[31 - t];"},
    {.name = "pointers_wait_in_an_array",
     .after = "threadgroup uint* both[2] = {shared, shared + 32}; shared[t] = shared[t + 32] = 1; BARRIER; "
              "both[words[t] % 2][t] = g.x + g.y; BARRIER; extra = shared[31 - t] * 64 + shared[63 - t];"},
    {.name = "struct_is_copied_within_a_variable",
     .after = "struct S { uint at[32]; }; shared[t] = g.x + t; BARRIER; "
              "if (t == 0) *(threadgroup S*)(shared + 32) = *(threadgroup S*)shared; BARRIER; "
              "shared[t] = g.y; BARRIER; extra = shared[63 - t] * 64 + shared[31 - t];"},
    {.name = "bytes_are_overwritten_in_part",
     .after = "shared[t] = words[g.x]; BARRIER; ((threadgroup uchar*)shared)[t * 4 + 1] = g.y; BARRIER; "
              "extra = shared[31 - t];"},
    {.name = "parameter_is_empty",
     .after = "if (zero != 0) { shared[t] = g.x; BARRIER; extra = shared[31 - t]; }",
     .parameter_words = 0},
    {.name = "parameter_takes_all_that_is_left",
     .after = "shared[t + 7648] = g.x; BARRIER; extra = shared[7679 - t]; BARRIER; "
              "shared[t] = g.y; BARRIER; extra += shared[31 - t];",
     .parameter_words = 7680},
    {.name = "copies_need_padding_at_the_limit",
     .after =
         "threadgroup uchar odd[33]; odd[t + 1] = g.x * 16 + g.y; shared[words[0] % 64 + t] = t; BARRIER; "
         "extra = odd[32 - t] + shared[words[0] % 64 + 31 - t];",
     .parameter_words = 7544},
    {.name = "private_array_is_large",
     .after =
         "uint own[16384]; own[words[t] % 16384] = g.x * 64 + g.y; extra = own[words[t + zero] % 16384];",
     .is_slow_on_webgpu = true},
    {.name = "private_array_is_shared_by_groups",
     .before =
         "uint own[4] = {t, 1, 2, 3}; extra = own[g.x % 4]; own[words[t] % 4] = 9; extra += own[g.y % 4];"},
    {.name = "groups_take_turns_with_a_variable",
     .after = "if (words[g.x] % 4 != 0) { shared[t] = g.y + t; BARRIER; extra = shared[31 - t]; }"},
    {.name = "simdgroup_returns_in_part",
     .after =
         "if (t >= g.x + 4) return; extra = simd_sum(t + g.y) + uint(ulong(simd_active_threads_mask()));"},
    {.name = "buffer_is_written_just_before_the_loop",
     .before = "words_out[t] = t + g.x;",
     .fill = "from[i] + half(words_out[31 - t] % 8)"},
    {.name = "count_hangs_on_both_axes", .steps = "(g.x * 3 + g.y) % 7"},
    {.name = "uneven_loop_is_one_of_many_in_turn",
     .before = "if (words[g.x] % 4 != 0) {",
     .after = "}",
     .steps = "g.y % 8"},
    {.name = "uneven_loop_counts_in_a_shared_array",
     .before = "uint own[4] = {1, 2, 3, 4};",
     .fill = "from[i] + half(own[(t + k) % 4]++ % 4)",
     .after = "extra = own[words[t] % 4];",
     .steps = "g.y % 8 + 1"},
    {.name = "uneven_loop_counts_in_a_shared_variable",
     .before = "shared[t] = 0;",
     .fill = "from[i] + half(shared[t]++ % 4)",
     .after = "BARRIER; extra = shared[31 - t];",
     .steps = "8 - g.x % 8"},
    {.name = "uneven_loop_keeps_its_last_value",
     .fill = "from[i] + half((extra = words[g.x + k]) % 2)",
     .steps = "g.y % 8"},
    {.name = "shift_is_out_of_range_where_unused",
     .before = "if (zero != 0 && (g.x >> (zero - 1)) > 2) return;"},
};

GeneratedKernel kernel_for(const Corner& corner, unsigned fewest_groups) {
  constexpr unsigned width = 16;
  const unsigned height = (fewest_groups + 4 * width - 1) / (4 * width) * 4;
  const unsigned threads = 32 * width * height;
  const unsigned inputs = 128 * 8 * (width + height);
  return {.name = corner.name,
          .source = join("namespace ", corner.name, R"( {
#define BARRIER threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup)
kernel void k(device const half* a, device const half* b, device const uint* words, constant uint& zero,
              device float* out, device uint* extras, device uint* scratch, threadgroup uint* shared,
              uint2 g [[threadgroup_position_in_grid]], uint t [[thread_index_in_threadgroup]],
              uint lane [[thread_index_in_simdgroup]]) {
  threadgroup half left[8 * 16], right[8 * 16];
  const uint group = g.y * 16 + g.x;
  device uint* words_out = scratch + group * 32;
  device const half* from = a + (g.y * 8 + t / 4) * 128 + t % 4 * 4;
  uint extra = 0;
  )",
                         corner.before, R"(
  simdgroup_float8x8 sum(0);
  for (uint k = 0; k < )",
                         corner.steps, R"(; ++k, from += 16) {
    BARRIER;
    for (uint i = 0; i < 4; ++i) {
      left[t * 4 + i] = )",
                         corner.fill, R"(;
      right[t * 4 + i] = b[g.x * 1024 + k * 128 + t * 4 + i];
    }
    BARRIER;
    for (uint i = 0; i < 2; ++i) {
      simdgroup_half8x8 x, y;
      simdgroup_load(x, left + i * 8, 16);
      simdgroup_load(y, right + i * 64);
      simdgroup_multiply_accumulate(sum, x, y, sum);
    }
  }
  simdgroup_store(sum, out + group * 64);
  )",
                         corner.after, "\n  extras[group * 32 + t] = extra;\n}\n}\n"),
          .launch = {.threads = {32 * width, height, 1}, .group = {32, 1, 1}},
          .bindings = {{"input", "a", "hh", inputs},
                       {"input", "b", "hh", inputs},
                       {"input", "words", "bbbb", 256 + height},
                       {"bytes", "zero", "0000", 1},
                       {"output", "out", "ffff", 2 * threads},
                       {"output", "extras", "0000", threads},
                       {"output", "scratch", "0000", threads},
                       {"threadgroup", "shared", "bbbb", corner.parameter_words}}};
}

TEST(Tiled, CornersAgreeWithTheOracle) {
  for (const std::string& device : device_names()) {
    std::vector<TiledKernel> kernels;
    for (const Corner& corner : corners) {
      if (!corner.is_slow_on_webgpu || DeviceId::parse(device).kind() != DeviceKind::webgpu)
        kernels.push_back({kernel_for(corner, fewest_groups(device))});
    }
    expect_agreement(kernels, device);
  }
}

}  // namespace
}  // namespace galvan::test::tiled
