// RUN: galvan-opt %s -t sm_90 -k reads --stop-after ptx-drop-warp-barriers | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -k other_memory --stop-after ptx-drop-warp-barriers | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -k behind_group_barrier --stop-after ptx-drop-warp-barriers | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -k write_then_read --stop-after ptx-drop-warp-barriers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -k read_then_write --stop-after ptx-drop-warp-barriers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -k next_iteration --stop-after ptx-drop-warp-barriers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -k raises_flag --stop-after ptx-drop-warp-barriers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -k polls_flag --stop-after ptx-drop-warp-barriers | FileCheck %s --check-prefix=STAYS
#include <metal_stdlib>
using namespace metal;

#define KERNEL(name) \
  kernel void name(device int* x, threadgroup int* tile, constant uint& count, uint i [[thread_position_in_threadgroup]])

// CHECK-NOT: call void @llvm.nvvm.bar.warp.sync
KERNEL(reads) {
  x[i] = simd_sum(tile[i]) + tile[i ^ 1];
}

KERNEL(other_memory) {
  tile[i] = 1;
  simdgroup_barrier(mem_flags::mem_none);
  x[i] = 2;
}

KERNEL(behind_group_barrier) {
  tile[i] = count;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  x[i] = simd_sum(tile[i ^ 2]) + tile[i ^ 1];
}

// STAYS: call void @llvm.nvvm.bar.warp.sync
KERNEL(write_then_read) {
  tile[i] = count;
  simdgroup_barrier(mem_flags::mem_threadgroup);
  x[i] = tile[i ^ 1];
}

KERNEL(read_then_write) {
  x[i] = simd_sum(x[i ^ 1]);
}

KERNEL(next_iteration) {
  for (uint j = 0; j < count; ++j) {
    simdgroup_barrier(mem_flags::mem_threadgroup);
    tile[i ^ j] = j;
  }
}

// Another simdgroup sees the order of a flag and its data, though they are in different memories.
KERNEL(raises_flag) {
  x[i] = 1;
  simdgroup_barrier(mem_flags::mem_device);
  if (i == 0) atomic_store_explicit((threadgroup atomic_int*)tile, 1, memory_order_relaxed);
}

KERNEL(polls_flag) {
  while (i == 0 && *(volatile threadgroup int*)tile == 0) {}
  simdgroup_barrier(mem_flags::mem_device);
  x[i] += 1;
}
