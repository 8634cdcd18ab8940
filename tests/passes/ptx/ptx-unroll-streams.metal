// RUN: galvan-opt %s -t sm_90 -D 'STEP=sum+=simd_sum(x[j*64+i])' --stop-after ptx-unroll-streams | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D 'STEP=sum+=simd_sum(x[j*64+lane])' --stop-after ptx-unroll-streams | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'STEP=y[j*64+i]=simd_sum(x[j*64+i])' --stop-after ptx-unroll-streams | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'STEP=sum+=simd_sum(x[j*64+i])' -D UNEVEN --stop-after ptx-unroll-streams | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'STEP=sum+=simd_sum(x[j*64+i])' -D KEPT --stop-after ptx-unroll-streams | FileCheck %s --check-prefix=STAYS

// All loads come before the first sum. One more loop takes the iterations that are left.
// CHECK-NOT: call {{.*}}shfl
// CHECK-COUNT-8: load float, ptr addrspace(1)
// CHECK-COUNT-40: call {{.*}}shfl
// CHECK: load float, ptr addrspace(1)
// CHECK: call {{.*}}shfl
// CHECK-NOT: load float, ptr addrspace(1)

// A loop stays if all groups read the same, if it writes, if lanes leave it one by one, or if it says so.
// STAYS: load float, ptr addrspace(1)
// STAYS-NOT: load float, ptr addrspace(1)
#include <metal_stdlib>
using namespace metal;

kernel void k(device const float* x, device float* y, constant uint& count, uint i [[thread_position_in_grid]],
              uint lane [[thread_index_in_simdgroup]]) {
  float sum = 0;
  uint end = count;
#if defined(UNEVEN)
  end += lane;
#elif defined(KEPT)
#pragma nounroll
#endif
  for (uint j = 0; j < end; ++j) STEP;
  y[i] = sum;
}
