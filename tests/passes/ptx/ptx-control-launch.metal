// RUN: galvan-opt %s -t sm_90 --stop-after ptx-control-launch | FileCheck %s
// RUN: galvan-opt %s -t sm_80 --stop-after ptx-control-launch | FileCheck %s --check-prefix=OLD

// The wait comes before the next launch may start, and both before any access. Blocks beyond the groups only wait.
// CHECK: alloca
// CHECK-NOT: ptr addrspace(1)
// CHECK: call void @llvm.nvvm.griddepcontrol.wait
// CHECK-NOT: ptr addrspace(1)
// CHECK: call void @llvm.nvvm.griddepcontrol.launch.dependents
// CHECK-COUNT-3: icmp uge
// CHECK: call void @llvm.nvvm.griddepcontrol.wait
// CHECK-NOT: ptr addrspace(1)
// CHECK: ret void
// CHECK: load i32, ptr addrspace(1)

// OLD-NOT: griddepcontrol
kernel void k(device uint* x, uint i [[thread_position_in_grid]]) {
  uint own[64];
  for (uint j = 0; j < 64; ++j) own[j] = x[j];
  x[64 + i] = own[x[0] % 64];
}
