// RUN: galvan-opt %s -t sm_90 -D V=half4 -D 'COPY=y[i]=x[i]' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=2 -DFROM=2
// RUN: galvan-opt %s -t sm_90 -D V=uchar4 -D 'COPY=y[i]=*x' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=1 -DFROM=1
// RUN: galvan-opt %s -t sm_90 -D V=half4 -D 'COPY=V own=*x' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=8 -DFROM=2
// RUN: galvan-opt %s -t sm_90 -D V=half4 -D 'COPY=tile[i]=x[i]' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=8 -DFROM=2
// RUN: galvan-opt %s -t wgsl -D V=half2 -D 'COPY=*y=*x' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=1 -DFROM=1
// RUN: galvan-opt %s -t sm_90 -D V=Pair -D 'COPY=y[i]=x[i]' --stop-after trust-only-elements-in-copies | FileCheck %s -DTO=4 -DFROM=4

// Only a side in a buffer claims less, and only if it is aligned as a vector is.
// CHECK: call void @llvm.memcpy{{.*}} align [[TO]] %{{.*}} align [[FROM]] %
struct Pair {
  float first, second;
};

kernel void k(device const V* x, device V* y, threadgroup V* tile, uint i [[thread_position_in_grid]]) {
  COPY;
}
