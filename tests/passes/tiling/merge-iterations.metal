// RUN: galvan-opt %s -k whole_lines --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=MERGED
// RUN: galvan-opt %s -k short_rows --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=DEALT
// RUN: galvan-opt %s -k carried --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k moving --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k shuffled --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k writes_buffer --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k read_afterwards --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k ends_by_data --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k whole_lines -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,256]' --stop-after merge-iterations | FileCheck %s --check-prefix=ALONE
#include "gemm.inc"

// Four iterations lie between one pair of barriers, and the original loop has the fifth product.
// MERGED: @left.tile{{.*}} [512 x i8]
// MERGED: @right.tile{{.*}} [512 x i8]
// MERGED: {{^}}before_merged:
// MERGED-NOT: @__galvan_lane
// MERGED: {{^}}merged:
// MERGED: call void @__galvan_threadgroup_barrier
// MERGED-COUNT-16: store half
// MERGED-NEXT: call void @__galvan_threadgroup_barrier
// MERGED-NOT: call void @__galvan_threadgroup_barrier
// MERGED-COUNT-4: call {{.*}}@__galvan_matrix_product
// MERGED: {{^}}after_merged:
// MERGED: call void @__galvan_threadgroup_barrier
// MERGED: call {{.*}}@__galvan_matrix_product
// MERGED-NOT: call {{.*}}@__galvan_matrix_product
kernel void whole_lines(PARAMETERS) { GEMM(steps, WHOLE_LINES(a, group.y), ); }

// A row has 16 bytes in each iteration, so the lane's number says which iteration it fills.
// DEALT: {{^}}before_merged:
// DEALT: call {{.*}}@__galvan_lane
// DEALT: {{^}}merged:
kernel void short_rows(PARAMETERS) { GEMM(steps, SHORT_ROWS(a, group.y), ); }

// ALONE: call {{.*}}@__galvan_matrix_product
// ALONE-NOT: call {{.*}}@__galvan_matrix_product
kernel void carried(PARAMETERS) { GEMM(steps, left[2 * t + i] + WHOLE_LINES(a, group.y), ); }

kernel void moving(PARAMETERS) {
  threadgroup half ring[64];
  GEMM(steps, WHOLE_LINES(a, group.y), ring[(t + k) % 64] = a[k]);
  c[t] = ring[t];
}

kernel void shuffled(PARAMETERS) { GEMM(steps, simd_shuffle_xor(WHOLE_LINES(a, group.y), 1), ); }

kernel void writes_buffer(PARAMETERS) { GEMM(steps, WHOLE_LINES(a, group.y), c[k * 32 + t] = 0); }

// The last iteration's tile would be in another copy.
kernel void read_afterwards(PARAMETERS) {
  GEMM(steps, WHOLE_LINES(a, group.y), );
  c[t] = left[t];
}

// Later iterations' loads might lie outside the buffer.
kernel void ends_by_data(PARAMETERS) { GEMM(steps, WHOLE_LINES(a, group.y), if (b[k] == 0) break); }
