// RUN: galvan-opt %s -k plain --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefixes=BOTH,PLAIN
// RUN: galvan-opt %s -k plain -t sm_90 --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=BOTH
// RUN: galvan-opt %s -k plain -t sm_90 --set 'tiling=[[64,1,1],[],[1,1],1,2048]' --stop-after stage-factors | FileCheck %s --check-prefix=LEFT
// RUN: galvan-opt %s -k shuffled --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefixes=BOTH,SHUFFLED
// RUN: galvan-opt %s -k same_tiles --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=ONCE
// RUN: galvan-opt %s -k overlapping --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k changed --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k shuffled_by_step --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k gathered --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k wraps --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k two_row_lengths --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k unaligned --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=RIGHT
// RUN: galvan-opt %s -k high_power --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=POWER
// RUN: galvan-opt %s -k writes_buffer --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k count_by_simdgroup --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k returns_early --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after stage-factors | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k plain --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --set small_buffers=false --stop-after stage-factors | FileCheck %s --check-prefix=ALONE
#include <metal_stdlib>
using namespace metal;

#define PARAMETERS                                                                                     \
  device const half *a, device const half *b, device float *c, constant uint &steps, constant uint &n, \
      uint s [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]

// Both simdgroups take the same eight tiles of `b`. `LEFT` sets `x` to tile `i` of step `k`.
#define GEMM(STEPS, LEFT, AFTER_STEP)                                 \
  simdgroup_float8x8 sum(0);                                          \
  for (uint k = 0; k < (STEPS); ++k) {                                \
    _Pragma("clang loop unroll(full)") for (uint i = 0; i < 8; ++i) { \
      simdgroup_half8x8 x, y;                                         \
      LEFT;                                                           \
      simdgroup_load(y, b + (k * 64 + i * 8) * n, n);                 \
      simdgroup_multiply_accumulate(sum, x, y, sum);                  \
    }                                                                 \
    AFTER_STEP;                                                       \
  }                                                                   \
  simdgroup_store(sum, c + s * 64)

#define LOAD(OFFSET) simdgroup_load(x, a + (OFFSET) + k * 64 + i * 8, n)
#define FIRST x.thread_elements()[0]

// Sixteen tiles of 128 bytes, and eight.
// BOTH: @a.tile = {{.*}} [2048 x i8]
// BOTH: @b.tile = {{.*}} [1024 x i8]

// A thread copies three pieces of eight elements.
// PLAIN: call void @__galvan_threadgroup_barrier
// PLAIN-COUNT-24: store half {{.*}} addrspace(3)
// PLAIN-NEXT: call void @__galvan_threadgroup_barrier
// PLAIN-NOT: load {{.*}} addrspace(1)
// PLAIN-COUNT-4: load half, ptr addrspace(3)
// PLAIN: call {{.*}}@__galvan_matrix_product
// PLAIN-NOT: load {{.*}} addrspace(1)

// There is room for only one factor.
// LEFT: @a.tile
// LEFT-NOT: @b.tile
kernel void plain(PARAMETERS) { GEMM(steps, LOAD(s * 8 * n), ); }

// SHUFFLED-NOT: call {{.*}}@__galvan_shuffle
kernel void shuffled(PARAMETERS) { GEMM(steps, LOAD(s * 8 * n); FIRST = simd_shuffle(FIRST, lane ^ 5), ); }

// ONCE: @b.tile = {{.*}} [1024 x i8]
// ONCE-NOT: .tile{{.*}} = internal
kernel void same_tiles(PARAMETERS) { GEMM(steps, simdgroup_load(x, b + (k * 64 + (7 - i) * 8) * n, n), ); }

// RIGHT-NOT: @a.tile
// RIGHT: @b.tile
// RIGHT-NOT: @a.tile
kernel void overlapping(PARAMETERS) { GEMM(steps, LOAD(s * 4 * n), ); }

kernel void changed(PARAMETERS) { GEMM(steps, LOAD(s * 8 * n); FIRST += 1, ); }

kernel void shuffled_by_step(PARAMETERS) { GEMM(steps, LOAD(s * 8 * n); FIRST = simd_shuffle(FIRST, lane ^ k), ); }

// A thread does not know where the other simdgroup's rows are.
kernel void gathered(PARAMETERS, device const uint* rows) { GEMM(steps, LOAD(rows[s] * n), ); }

kernel void wraps(PARAMETERS) { GEMM(steps, LOAD(ushort(s * 8 * n)), ); }

kernel void two_row_lengths(PARAMETERS) { GEMM(steps, LOAD(s * steps), ); }

// The copies would take each element to be aligned.
kernel void unaligned(PARAMETERS) {
  struct __attribute__((packed)) Odd { half value; };
  device const Odd* odd = (device const Odd*)((device const uchar*)a + 1) + s * 512 + lane * 2;
  GEMM(steps, for (uint e = 0; e < 2; ++e) x.thread_elements()[e] = odd[k * 1024 + i * 64 + e].value, );
}

// Written out, the offset would take a thousand multiplications.
// POWER: @a.tile
// POWER: define
// POWER-NOT: %{{[0-9][0-9][0-9][0-9]+}} = mul
kernel void high_power(PARAMETERS) {
  uint offset = steps;
  _Pragma("clang loop unroll(full)") for (uint i = 0; i < 10; ++i) offset *= offset;
  GEMM(steps, LOAD(ulong(s * 8 * n) + offset), );
}

// ALONE-NOT: .tile
// ALONE-NOT: call void @__galvan_threadgroup_barrier
// ALONE: call {{.*}}@__galvan_matrix_product
kernel void writes_buffer(PARAMETERS) { GEMM(steps, LOAD(s * 8 * n), c[k * 64 + s * 32 + lane] = 0); }

// In these two, a simdgroup would not be there to copy its share.
kernel void count_by_simdgroup(PARAMETERS) { GEMM(steps + s, LOAD(s * 8 * n), ); }

kernel void returns_early(PARAMETERS) {
  if (s == n) return;
  GEMM(steps, LOAD(s * 8 * n), );
}
