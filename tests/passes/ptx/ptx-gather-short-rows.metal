// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=y[j]=f(x[j])' --stop-after ptx-gather-short-rows | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=if(uint v=f(x[j]))y[j]=v' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=SOME
// RUN: galvan-opt %s -t sm_90 -D N=9 -D 'STEP=y[j]=f(x[j])' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=y[2*j]=f(x[2*j])' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=y[j]=f(x[j]+y[i])' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=y[j]=y[i+j]=f(x[j])' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=if(!(y[j]=f(x[j])))break' --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D N=4 -D 'STEP=y[j]=f(x[j])' --set distinct_buffers=false --stop-after ptx-gather-short-rows | FileCheck %s --check-prefix=STAYS

// CHECK-COUNT-2: alloca [4 x i32]
// CHECK-COUNT-4: load i32, ptr addrspace(1)
// CHECK: br label
// CHECK-NOT: load i32, ptr addrspace(1)
// CHECK: llvm.loop.unroll.full

// A store that some iterations skip stays in the loop.
// SOME: alloca [4 x i32]
// SOME-NOT: alloca
// SOME: store i32 {{.*}} ptr addrspace(1)
// SOME-NOT: store i32 {{.*}} ptr addrspace(1)

// The loop is too long, has gaps, reads what it may write, has two stores, or may end early.
// STAYS-NOT: alloca
// STAYS: load i32, ptr addrspace(1)
// STAYS-NOT: llvm.loop.unroll.full

// Too long for the loop to be unrolled for its own sake.
uint f(uint v) {
#pragma unroll
  for (uint bit = 0; bit < 24; ++bit) v = v >> bit & 1 ? 5 * v + 99991 / (v % 7 + 1) : v ^ v >> 3;
  return v;
}

kernel void k(device const uint* x, device uint* y, uint i [[thread_position_in_grid]]) {
  x += 16 * i;
  y += 16 * i;
  for (int j = 0; j < N; ++j) {
    STEP;
  }
}
