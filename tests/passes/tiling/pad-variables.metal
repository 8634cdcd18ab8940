// RUN: galvan-opt %s -k long_rows -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after pad-variables | FileCheck %s --check-prefix=PADDED
// RUN: galvan-opt %s -k long_rows -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,1024]' --stop-after pad-variables | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k short_rows -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --skip split-variables --stop-after pad-variables | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k unknown_address -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after pad-variables | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k across_rows -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after pad-variables | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k no_loop -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after pad-variables | FileCheck %s --check-prefix=ALONE
#include "gemm.inc"

// Squares the 8x8 tile whose rows lie `ROW` apart.
#define SQUARE(STEPS, ROW)                                                                    \
  threadgroup half4 rows[128];                                                                \
  simdgroup_float8x8 sum(0);                                                                  \
  for (uint k = 0; k < (STEPS); ++k) {                                                        \
    BARRIER;                                                                                  \
    for (uint i = 0; i < 4; ++i) rows[i * 32 + t] = ((device half4*)a)[k * 128 + i * 32 + t]; \
    BARRIER;                                                                                  \
    simdgroup_half8x8 x;                                                                      \
    simdgroup_load(x, (threadgroup half*)rows, ROW);                                          \
    simdgroup_multiply_accumulate(sum, x, x, sum);                                            \
  }                                                                                           \
  simdgroup_store(sum, c)

// Rows of 128 bytes all start in one bank. Seven gaps of 16 bytes part them.
// PADDED: @rows.tile{{.*}} [1136 x i8]
// PADDED: store {{.*}} addrspace(3)
kernel void long_rows(PARAMETERS) { SQUARE(steps, 64); }

// ALONE-NOT: @rows.tile
// ALONE: call {{.*}}@__galvan_matrix_product
kernel void short_rows(PARAMETERS) { SQUARE(steps, 8); }

kernel void unknown_address(PARAMETERS) {
  SQUARE(steps, 64);
  c[64 + t] = rows[steps].x;
}

// A gap would cut this load in two.
kernel void across_rows(PARAMETERS) {
  SQUARE(steps, 64);
  ((device float4*)c)[16 + t] = float4(*(threadgroup packed_half4*)((threadgroup half*)rows + t % 7 * 64 + 62));
}

kernel void no_loop(PARAMETERS) { SQUARE(1, 64); }
