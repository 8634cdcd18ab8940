// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=' --stop-after ptx-batch-loads | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=tile[i ^ j] = sum' --stop-after ptx-batch-loads | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=x[i + j] = sum' --stop-after ptx-batch-loads | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=if (j == 0) x[i ^ 257] = 1' --stop-after ptx-batch-loads | FileCheck %s --check-prefix=FIRST
// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=threadgroup_barrier(mem_flags::mem_device)' --stop-after ptx-batch-loads | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'BETWEEN=sum += atomic_load_explicit((threadgroup atomic_int*)tile, memory_order_relaxed)' --stop-after ptx-batch-loads | FileCheck %s --check-prefix=STAYS

// CHECK: load float, ptr addrspace(1)
// CHECK: call {{.*}}shfl
// CHECK-NOT: load float, ptr addrspace(1)

// No load passes a write to device memory, a barrier of the group or an atomic.
// STAYS: load float, ptr addrspace(1)
// STAYS-NOT: load float, ptr addrspace(1)
// STAYS: call {{.*}}shfl
// STAYS: load float, ptr addrspace(1)
// STAYS-NOT: load float, ptr addrspace(1)
// STAYS: call {{.*}}shfl
// STAYS: load float, ptr addrspace(1)

// Nor a SIMD function behind such a write, which another lane may have made.
// FIRST: store float {{.*}} addrspace(1)
// FIRST: call void @llvm.nvvm.bar.warp.sync
// FIRST: load float, ptr addrspace(1)
// FIRST: call {{.*}}shfl
// FIRST: load float, ptr addrspace(1)
#include <metal_stdlib>
using namespace metal;

kernel void k(device float* x, threadgroup float* tile, uint i [[thread_position_in_grid]]) {
  float sum = 0;
#pragma unroll
  for (uint j = 0; j < 3; ++j) {
    const float own = x[j * 256 + i];
    BETWEEN;
    sum += simd_shuffle_xor(own + sum, 1);
  }
  x[1024 + i] = sum;
}
