// RUN: galvan-opt %s -t sm_90 -k halves --stop-after ptx-lower-matrices | FileCheck %s --implicit-check-not='%matrix.{{.*}}, !dbg'
// RUN: galvan-opt %s -t sm_75 -k halves --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=OLD
// RUN: galvan-opt %s -t sm_90 -k large --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=LARGE
// RUN: galvan-opt %s -t sm_90 -k mixed -D LEFT=float -D RIGHT=half --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=SPLIT
// RUN: galvan-opt %s -t sm_90 -k mixed -D LEFT=bfloat -D RIGHT=float --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=SPLIT
// RUN: galvan-opt %s -t sm_90 -k mixed -D LEFT=float -D RIGHT=float --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -t sm_90 -k mixed -D LEFT=half -D RIGHT=bfloat --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -t sm_90 -k wide --stop-after ptx-lower-matrices | FileCheck %s --check-prefix=WIDE
#include "blocks.inc"
#include "large.inc"

// CHECK: call {{.*}}ldmatrix.sync.aligned.m8n8.x4.b16
// CHECK: call {{.*}}ldmatrix.sync.aligned.m8n8.x2.trans.b16
// CHECK: call {{.*}}mma.m16n8k16.row.col.f32.f32
// CHECK-NOT: load half
// OLD-NOT: mma
// OLD-COUNT-64: call float @llvm.fma.f32
BLOCKS(halves, half, float, 2, 1, 2, Whole())

// It is split into sixteen rows and eight.
// LARGE-COUNT-2: call {{.*}}mma.m16n8k16
// LARGE-NOT: call {{.*}}mma

// One `ldmatrix` reads the right factors of two instructions.
// WIDE: call {{.*}}ldmatrix.sync.aligned.m8n8.x4.trans.b16
// WIDE-COUNT-2: call {{.*}}mma.m16n8k16
// WIDE-NOT: call {{.*}}mma
BLOCKS(wide, half, float, 2, 2, 2, Whole())

// A float is the sum of its leading bits and of the rest. Their products are summed from zero, the smaller
// first, and then added to the old sums outside the tensor cores.
// SPLIT: and i32 {{.*}}, -8192
// SPLIT: fsub float
// SPLIT: [[SMALLER:%[0-9]+]] = call {{.*}}mma.m16n8k8.row.col.tf32({{.*}}, float {{-?}}0.0{{[0e+]*}}, float {{-?}}0.0{{[0e+]*}}, float {{-?}}0.0{{[0e+]*}}, float {{-?}}0.0{{[0e+]*}})
// SPLIT: [[FIRST:%[0-9]+]] = extractvalue {{.*}} [[SMALLER]], 0
// SPLIT: call {{.*}}mma.m16n8k8.row.col.tf32({{.*}}, float [[FIRST]],
// SPLIT-COUNT-2: fadd float
// SPLIT-NOT: call {{.*}}mma
// WHOLE-NOT: mma
// WHOLE-COUNT-16: call float @llvm.fma.f32
#if defined(LEFT)
kernel void mixed(device const LEFT* a, device const RIGHT* b, device float* c) {
  simdgroup_matrix<LEFT, 8> left;
  simdgroup_matrix<RIGHT, 8> right;
  simdgroup_float8x8 sums;
  simdgroup_load(left, a);
  simdgroup_load(right, b);
  simdgroup_load(sums, c);
  simdgroup_multiply_accumulate(sums, left, right, sums);
  simdgroup_store(sums, c);
}
#endif
