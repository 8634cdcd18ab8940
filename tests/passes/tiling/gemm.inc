#include <metal_stdlib>
using namespace metal;

#define PARAMETERS                                                                    \
  device const half *a, device const half *b, device float *c, constant uint &steps, \
      uint2 group [[threadgroup_position_in_grid]], uint t [[thread_index_in_threadgroup]]

#define BARRIER threadgroup_barrier(mem_flags::mem_threadgroup)

// A simdgroup's 8x8 tile of a product. `LEFT` is element `i` of the two that a thread fills in step `k`.
#define GEMM(STEPS, LEFT, AFTER_STEP)                                       \
  threadgroup half left[64], right[64];                                     \
  simdgroup_float8x8 sum(0);                                                \
  for (ulong k = 0; k < (STEPS); ++k) {                                     \
    BARRIER;                                                                \
    for (uint i = 0; i < 2; ++i) left[2 * t + i] = LEFT;                    \
    for (uint i = 0; i < 2; ++i) right[2 * t + i] = WHOLE_LINES(b, group.x); \
    BARRIER;                                                                \
    simdgroup_half8x8 x, y;                                                 \
    simdgroup_load(x, left);                                                \
    simdgroup_load(y, right);                                               \
    simdgroup_multiply_accumulate(sum, x, y, sum);                          \
    AFTER_STEP;                                                             \
  }                                                                         \
  simdgroup_store(sum, c + (group.y * 64 + group.x) * 64)

#define WHOLE_LINES(buffer, tile) (buffer + (tile) * 4096 + 2 * t)[k * 64 + i]
#define SHORT_ROWS(buffer, tile) (buffer + (tile) * 4096 + t / 4 * 512 + t % 4 * 2)[k * 8 + i]
