// RUN: galvan-opt %s -k side_by_side --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=SIDE
// RUN: galvan-opt %s -k one_after_another --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=AFTER
// RUN: galvan-opt %s -k overwritten_in_part --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k overwritten_by_some --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k read_anywhere --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k carried --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k either_variable --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k counted --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k returns_early --set 'tiling=[[32,1,1],[],[1,1],1,32768]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
// RUN: galvan-opt %s -k side_by_side -t sm_90 --set 'tiling=[[32,1,1],[],[1,1],1,256]' --stop-after split-variables | FileCheck %s --check-prefix=WHOLE
#include <metal_stdlib>
using namespace metal;

#define KERNEL(name) kernel void name(device uint* x, uint t [[thread_index_in_threadgroup]])
#define BARRIER threadgroup_barrier(mem_flags::mem_threadgroup)

// SIDE: [[LOW:@both.tile[.0-9]*]] = {{.*}} [128 x i8]
// SIDE: [[HIGH:@both.tile[.0-9]*]] = {{.*}} [128 x i8]
// SIDE-DAG: ptr addrspace(3) [[LOW]],
// SIDE-DAG: ptr addrspace(3) [[HIGH]], i64 -128
KERNEL(side_by_side) {
  threadgroup uint both[64];
  both[t] = x[t];
  both[t + 32] = x[t + 32];
  BARRIER;
  x[t] = both[31 - t] * both[63 - t];
}

// AFTER-COUNT-2: @both.tile{{.*}} = {{.*}} [128 x i8]
KERNEL(one_after_another) {
  threadgroup uint both[32];
  both[t] = x[t];
  BARRIER;
  const uint first = both[31 - t];
  BARRIER;
  both[t] = first * first;
  BARRIER;
  x[t] = both[t ^ 1];
}

// A read may see what either of two writes left. `side_by_side` stays whole too, if memory is short.
// WHOLE: galvan.tiling
// WHOLE-NOT: .tile
KERNEL(overwritten_in_part) {
  threadgroup uint both[32];
  both[t] = x[t];
  BARRIER;
  ((threadgroup ushort*)both)[2 * t] = t;
  BARRIER;
  x[t] = both[31 - t];
}

KERNEL(overwritten_by_some) {
  threadgroup uint both[32];
  both[t] = x[t];
  BARRIER;
  if (x[t + 32] != 0) both[t] = t;
  BARRIER;
  x[t] = both[31 - t];
}

KERNEL(read_anywhere) {
  threadgroup uint both[64];
  both[t] = x[t];
  both[t + 32] = x[t + 32];
  BARRIER;
  x[t] = both[x[t + 64]];
}

KERNEL(carried) {
  threadgroup uint both[32];
  both[t] = x[t];
  for (uint step = x[64]; step != 0; --step) {
    BARRIER;
    const uint old = both[31 - t];
    x[t] += old;
    BARRIER;
    both[t] = old + step;
  }
}

KERNEL(either_variable) {
  threadgroup uint both[64], other[32];
  both[t] = both[t + 32] = other[t] = x[t];
  BARRIER;
  x[t] = (x[t + 32] != 0 ? other : both)[31 - t] * both[63 - t];
}

// Atomics, and barriers that some threads miss, order accesses in ways that the pass does not follow.
KERNEL(counted) {
  threadgroup uint both[64];
  both[t] = x[t];
  both[t + 32] = atomic_fetch_add_explicit((device atomic_uint*)x + 64, 1, memory_order_relaxed);
  BARRIER;
  x[t] = both[31 - t] * both[63 - t];
}

KERNEL(returns_early) {
  threadgroup uint both[64];
  both[t] = x[t];
  both[t + 32] = x[t + 32];
  if (x[t + 64] != 0) return;
  BARRIER;
  x[t] = both[31 - t] * both[63 - t];
}
