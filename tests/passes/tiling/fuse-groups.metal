// RUN: galvan-opt %s -k plain --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=BOTH
// RUN: galvan-opt %s -k plain --set 'tiling=[[32,1,1],[],[1,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=COLUMN
// RUN: galvan-opt %s -k sees_grid --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=GRID
// RUN: galvan-opt %s -k at_edges --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=EDGES
// RUN: galvan-opt %s -k ragged --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=RAGGED
// RUN: galvan-opt %s -k shares_nothing --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k counted --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k returns_early --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k plain --set 'tiling=[[32,1,1],[],[1,1],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k plain -t sm_90 --set 'tiling=[[32,1,1],[],[2,2],4,256]' --stop-after fuse-groups | FileCheck %s --check-prefix=ALONE
#include "gemm.inc"

// Four groups need two tiles of each factor, and no more barriers than one.
// BOTH: galvan.fusion = [2,2]
// BOTH: @left.tile
// BOTH-NEXT: @right.tile
// BOTH-NOT: .tile{{.*}} = internal
// BOTH-COUNT-2: call void @__galvan_threadgroup_barrier
// BOTH-NOT: call void @__galvan_threadgroup_barrier
// BOTH-COUNT-4: call {{.*}}@__galvan_matrix_product
// BOTH-NOT: call {{.*}}@__galvan_matrix_product

// The grid's width is odd.
// COLUMN: galvan.fusion = [1,2]
// COLUMN: @left.tile
// COLUMN-NOT: @right.tile
kernel void plain(PARAMETERS) { GEMM(steps, WHOLE_LINES(a, group.y), ); }

// GRID: galvan.fusion = [2,2]
// GRID: [[FUSED:%.*]] = {{.*}}call {{.*}}@__galvan_groups_per_grid(
// GRID-NEXT: mul nuw i32 [[FUSED]], 2
kernel void sees_grid(PARAMETERS, uint2 groups [[threadgroups_per_grid]]) {
  GEMM(steps, WHOLE_LINES(a, group.y), );
  c[group.y * 64 + group.x + 0x100000] = groups.x;
}

// Groups that disagree on the test take turns in a copy of the original, which has the fifth product.
// EDGES: galvan.fusion = [2,2]
// EDGES-COUNT-4: call {{.*}}@__galvan_matrix_product
// EDGES: {{^}}turn:
// EDGES: call {{.*}}@__galvan_matrix_product
// EDGES-NOT: call {{.*}}@__galvan_matrix_product
kernel void at_edges(PARAMETERS, constant uint& width) {
  if (group.x >= width) return;
  GEMM(steps, WHOLE_LINES(a, group.y), );
}

// Only the groups of one row run the loop equally often.
// RAGGED: galvan.fusion = [2,1]
kernel void ragged(PARAMETERS, device const uint* lengths) { GEMM(lengths[group.y], WHOLE_LINES(a, group.y), ); }

// ALONE: galvan.fusion = [1,1]
// ALONE: call {{.*}}@__galvan_matrix_product
// ALONE-NOT: call {{.*}}@__galvan_matrix_product
kernel void shares_nothing(PARAMETERS) {
  b += group.y * 0x100000;
  GEMM(steps, WHOLE_LINES(a, group.x + group.y), );
}

// Each group must count.
kernel void counted(PARAMETERS, device atomic_uint* count) {
  GEMM(steps, WHOLE_LINES(a, group.y), );
  atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

kernel void returns_early(PARAMETERS) {
  if (t > group.x) return;
  GEMM(steps, WHOLE_LINES(a, group.y), );
}
