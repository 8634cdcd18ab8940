// RUN: galvan-opt %s -k causal --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=SPLIT
// RUN: galvan-opt %s -k causal --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after fuse-groups | FileCheck %s --check-prefix=FUSED
// RUN: galvan-opt %s -k causal --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k even --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k no_products --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k ends_by_data --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k counted --set 'tiling=[[32,1,1],[],[2,2],4,32768]' --stop-after split-uneven-loops | FileCheck %s --check-prefix=ALONE
#include "gemm.inc"

// The copy runs only if the first loop left while its own test still held.
// SPLIT: call {{.*}}@__galvan_matrix_product
// SPLIT: br i1 [[TEST:%[^,]+]], {{.*}}label %between{{.*}} !llvm.loop
// SPLIT: {{^}}between:
// SPLIT-NEXT: br i1 [[TEST]], {{.*}}.rest
// SPLIT: .rest = phi i64 [ %{{[^,]+}}, %between ]
// SPLIT: call {{.*}}@__galvan_matrix_product
// SPLIT-DAG: !"galvan.goes_on_with_all"
// SPLIT-DAG: !"galvan.rest"

// FUSED: galvan.fusion = [2,2]
kernel void causal(PARAMETERS) { GEMM(group.y + 1, WHOLE_LINES(a, group.y), ); }

// ALONE-NOT: between:
// ALONE: call {{.*}}@__galvan_matrix_product
// ALONE-NOT: between:
kernel void even(PARAMETERS) { GEMM(steps, WHOLE_LINES(a, group.y), ); }

kernel void no_products(PARAMETERS) {
  GEMM(steps, WHOLE_LINES(a, group.y), );
  for (uint i = 0; i <= group.y; ++i) c[t] += a[i];
}

kernel void ends_by_data(PARAMETERS) { GEMM(group.y + 1, WHOLE_LINES(a, group.y), if (b[k] == 0) break); }

// Its groups cannot fuse.
kernel void counted(PARAMETERS, device atomic_uint* count) {
  GEMM(group.y + 1, WHOLE_LINES(a, group.y), );
  atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}
