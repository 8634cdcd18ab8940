// RUN: galvan-opt %s -k even --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=THREE
// RUN: galvan-opt %s -k downwards --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=THREE
// RUN: galvan-opt %s -k by_simdgroup --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=THREE
// RUN: galvan-opt %s -k even --set 'tiling=[[128,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k one_more --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k too_long --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k unknown_end --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k ends_by_data --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
// RUN: galvan-opt %s -k not_unrolled --set 'tiling=[[64,1,1],[],[1,1],1,32768]' --stop-after optimize | FileCheck %s --check-prefix=ALONE
#include <metal_stdlib>
using namespace metal;

#define PARAMETERS                                                                                   \
  device const half *a, device float *c, constant uint &end, uint t [[thread_index_in_threadgroup]], \
      uint size [[threads_per_threadgroup]], uint s [[simdgroup_index_in_threadgroup]]

// Only a kernel with a product has its tiles grown.
#define PRODUCT(LOOP)                              \
  threadgroup half tile[4096];                     \
  LOOP tile[i] = a[i];                             \
  threadgroup_barrier(mem_flags::mem_threadgroup); \
  simdgroup_half8x8 x;                             \
  simdgroup_float8x8 sum(0);                       \
  simdgroup_load(x, tile + s * 64);                \
  simdgroup_multiply_accumulate(sum, x, x, sum);   \
  simdgroup_store(sum, c + s * 64)

// THREE-NOT: = phi
// THREE-COUNT-3: store {{.*}} addrspace(3)
// THREE-NOT: {{= phi|store}}
// THREE: call void @__galvan_threadgroup_barrier
kernel void even(PARAMETERS) { PRODUCT(for (uint i = t; i < 192; i += size)); }

kernel void downwards(PARAMETERS) { PRODUCT(for (int i = 191 - t; i >= 0; i -= 64)); }

kernel void by_simdgroup(PARAMETERS) { PRODUCT(for (uint j = s, i = t; j < 6; j += 2, i += 64)); }

// ALONE: = phi
// ALONE: store {{.*}} addrspace(3)
// ALONE-NOT: store
// ALONE: call void @__galvan_threadgroup_barrier
kernel void one_more(PARAMETERS) { PRODUCT(for (uint i = t; i <= 192; i += size)); }

kernel void too_long(PARAMETERS) { PRODUCT(for (uint i = t; i < 33 * 64; i += size)); }

kernel void unknown_end(PARAMETERS) { PRODUCT(for (uint i = t; i < end; i += size)); }

kernel void ends_by_data(PARAMETERS) { PRODUCT(for (uint i = t; i < 1024 && a[i] != 0; i += size)); }

kernel void not_unrolled(PARAMETERS) {
  PRODUCT(_Pragma("clang loop unroll(disable)") for (uint i = t; i < 192; i += size));
}
