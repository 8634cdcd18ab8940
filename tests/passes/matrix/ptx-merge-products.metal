// RUN: galvan-opt %s -t sm_90 -k halves --stop-after ptx-merge-products | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -k floats --stop-after ptx-merge-products | FileCheck %s --check-prefix=FLOATS
#include "blocks.inc"

// CHECK: call %matrix.16x16.float @__galvan_matrix_product{{.*}}(%matrix.16x16.half
// CHECK-NOT: call {{.*}}matrix_product
BLOCKS(halves, half, float, 2, 2, 2, Whole())

// FLOATS-COUNT-8: call %matrix.8x8.float @__galvan_matrix_product{{.*}}(%matrix.8x8.float
BLOCKS(floats, float, float, 2, 2, 2, Whole())
