// RUN: galvan-opt %s -t sm_90 -D 'AT=at.x*100+at.y' --stop-after ptx-deal-patches | FileCheck %s
// RUN: galvan-opt %s -t sm_90 -D 'AT=at.x*stride+at.y' --stop-after ptx-deal-patches | FileCheck %s --check-prefixes=CHECK,GIVEN
// RUN: galvan-opt %s -t sm_90 -D 'AT=at.y*stride+at.x' --stop-after ptx-deal-patches | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'AT=at.x*4+at.y' --stop-after ptx-deal-patches | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_90 -D 'AT=at.x*100+at.y+lane/31' --stop-after ptx-deal-patches | FileCheck %s --check-prefix=STAYS

// Bits trade places only in a group of whole patches, and nothing reads the old position afterwards.
// CHECK: [[WIDTH:%[0-9]+]] = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
// CHECK: [[ROWS:%[0-9]+]] = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
// CHECK: and i32 [[WIDTH]], 31
// CHECK: and i32 [[ROWS]], 3
// GIVEN: icmp uge i64 {{%[0-9]+}}, 64
// CHECK: [[X:%[0-9]+]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
// CHECK: [[Y:%[0-9]+]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
// CHECK: [[MASK:%[0-9]+]] = select i1 {{.*}}, i32 3, i32 0
// CHECK: [[FLIPS:%[0-9]+]] = and i32 {{.*}}, [[MASK]]
// CHECK: [[HIGH:%[0-9]+]] = shl i32 [[FLIPS]], 3
// CHECK: xor i32 [[X]], [[HIGH]]
// CHECK: xor i32 [[Y]], [[FLIPS]]
// CHECK-NOT: call {{.*}}sreg.tid.{{[xy]}}

// A row is read along x, near threads share their lines, and a kernel that knows its lane would notice.
// STAYS-NOT: sreg.ntid
kernel void k(device const float* x, device float* y, constant uint& stride, uint2 at [[thread_position_in_grid]],
              uint lane [[thread_index_in_simdgroup]]) {
  y[at.y * 1024 + at.x] = x[AT];
}
