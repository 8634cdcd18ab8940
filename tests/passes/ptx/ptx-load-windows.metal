// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=17 --stop-after ptx-load-windows | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D T=ushort -D N=9 --stop-after ptx-load-windows | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=18 --stop-after ptx-load-windows | FileCheck %s --check-prefix=THREE
// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=7 --stop-after ptx-load-windows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=uint -D N=8 --stop-after ptx-load-windows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=12 -D GAPS --stop-after ptx-load-windows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=12 -D WRITES --set distinct_buffers=false --stop-after ptx-load-windows | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D T=uchar -D N=12 -D ONCE --stop-after ptx-load-windows | FileCheck %s --check-prefix=STAYS

// CHECK-COUNT-2: load <4 x i32>, {{.*}} align 16
// CHECK-NOT: load {{<4 x i32>|i8|i16}}, ptr addrspace(1)
// CHECK: call i32 @llvm.fshr
// CHECK-NOT: load {{<4 x i32>|i8|i16}}, ptr addrspace(1)

// The third vector is the one around the last byte, so it may be the second again.
// THREE-COUNT-2: load <4 x i32>
// THREE-NEXT: extractelement
// THREE: [[LAST:%[0-9]+]] = getelementptr i8, {{.*}}, i64 17
// THREE-NEXT: @llvm.ptrmask{{.*}} [[LAST]], i64 -16)
// THREE-NEXT: load <4 x i32>

// STAYS-NOT: ptrmask
kernel void k(device const T* x, device uint* y, constant uint& count, uint i [[thread_position_in_grid]]) {
  uint sum = 0;
#if !defined(ONCE)
#pragma nounroll
  for (uint round = 0; round < count; ++round)
#endif
  {
    x += i;
#pragma unroll
    for (int j = 0; j < N; ++j) {
#if defined(GAPS)
      sum = 31 * sum + x[2 * j];
#else
      sum = 31 * sum + x[j];
#endif
#if defined(WRITES)
      if (j == N / 2) y[i] = sum;
#endif
    }
  }
  y[i] = sum;
}
