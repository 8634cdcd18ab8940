// RUN: galvan-opt %s -t sm_90 --stop-after ptx-pipeline-into-registers | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D WRITES --stop-after ptx-pipeline-into-registers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D BREAKS --stop-after ptx-pipeline-into-registers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D CHASES --stop-after ptx-pipeline-into-registers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D SKIPS --stop-after ptx-pipeline-into-registers | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 --set distinct_buffers=false --stop-after ptx-pipeline-into-registers | FileCheck %s
// RUN: galvan-opt %s -t sm_90 --set distinct_buffers=false -D PREPARES --stop-after ptx-pipeline-into-registers | FileCheck %s --check-prefix=STAYS

// The first iteration's load stands before the loop. The next one's is made only if there is a next one.
// CHECK: [[FIRST:%[0-9]+]] = load i32, ptr addrspace(1)
// CHECK: [[HELD:%[0-9]+]] = phi i32 [ [[FIRST]], {{.*}} ], [ [[COMING:%[0-9]+]], {{.*}} ]
// CHECK: store i32 [[HELD]], ptr addrspace(3)
// CHECK: br i1
// CHECK: [[NEXT:%[0-9]+]] = load i32, ptr addrspace(1)
// CHECK: [[COMING]] = phi i32 [ [[NEXT]], {{.*}} ], [ [[HELD]], {{.*}} ]
// CHECK-NEXT: call void @llvm.nvvm.barrier

// A load stays if its memory may be written, or if it is not known early whether and where it will run.
// STAYS: load i32, ptr addrspace(1)
// STAYS-NOT: load i32, ptr addrspace(1)
kernel void k(device int* x, device int* y, constant uint& count, uint i [[thread_position_in_threadgroup]]) {
  threadgroup int tile[1024];
  int sum = 0;
#if defined(PREPARES)
  y[i] = 0;
#endif
#pragma nounroll
  for (uint k = 0; k < count; ++k) {
#if defined(CHASES)
    tile[i] = x[sum + i];
#elif defined(SKIPS)
    if (k * 1024 + i < 5000) tile[i] = x[k * 1024 + i];
#else
    tile[i] = x[k * 1024 + i];
#endif
    __galvan_threadgroup_barrier(2);
    sum += tile[i ^ 1];
#if defined(WRITES)
    x[k * 1024 + 1024 + i] = sum;
#elif defined(BREAKS)
    if (tile[0] == 0) break;
#endif
    __galvan_threadgroup_barrier(2);
  }
  y[i] = sum;
}
