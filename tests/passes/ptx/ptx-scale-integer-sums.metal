// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=0xFFFFFF -D FACTOR=1 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=256 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=SHIFTED
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=0x1FFFFFF -D FACTOR=1 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=float -D MASK=15 -D FACTOR=1 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=bfloat -D MASK=15 -D FACTOR=1 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=512 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=3 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=-2 -D ROWS=4 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=1 -D ROWS=4 -D START=y[row] --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=1 -D ROWS=1 -D START=0 --stop-after ptx-scale-integer-sums | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=1 -D ROWS=4 -D START=0 --math fast --emit | FileCheck %s --check-prefix=FAST
// RUN: galvan-opt %s -t sm_90 -D T=half -D MASK=15 -D FACTOR=1 -D ROWS=4 -D START=0 -D MAGNIFIES --math fast --emit | FileCheck %s --check-prefix=FINITE

// The halves are scaled by 2^100, and the sum by 2^49.
// CHECK: [[HALF:%[0-9]+]] = fmul float {{.*}}, 0x4630000000000000
// CHECK-NEXT: [[TINY:%[0-9]+]] = bitcast i32 {{.*}} to float
// CHECK-NEXT: call float @llvm.fma.f32(float [[HALF]], float [[TINY]], float 0.0
// CHECK: [[SUM:%[0-9]+]] = fmul float {{.*}}, 0x4300000000000000
// CHECK-NEXT: [[FENCED:%[0-9]+]] = call float @llvm.arithmetic.fence.f32(float [[SUM]])
// CHECK: store float [[FENCED]]

// SHIFTED: fmul float {{.*}}, 0x46B0000000000000

// An integer's bits are those of a denormal, which no maths mode may flush.
// FAST-NOT: {{ftz|cvt.rn.f32.u}}

// The factor that scales a sum back must not fold into another, with which it would overflow.
// FINITE-NOT: 0f7F800000

// Here something could overflow or be rounded otherwise, or else scaling costs more than it saves.
// STAYS-NOT: bitcast i32 {{.*}} to float
kernel void k(device const T* x, device const uint* w, device float* y) {
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    float sum = START;
#pragma unroll
    for (int j = 0; j < 8; ++j) sum += float(x[j]) * FACTOR * float(w[8 * row + j] & MASK);
#if defined(MAGNIFIES)
    sum = sum * 0x1p85f + y[row];
#endif
    y[row] = sum;
  }
}
