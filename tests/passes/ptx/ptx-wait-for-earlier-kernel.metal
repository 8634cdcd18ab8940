// RUN: galvan-opt %s -t sm_90 -D 'FROM=device const' --set distinct_buffers=false --emit | FileCheck %s --implicit-check-not=.nc
// RUN: galvan-opt %s -t sm_90 -D FROM=constant --set inline_arguments=0 --set distinct_buffers=false --emit | FileCheck %s --implicit-check-not=.nc
// RUN: galvan-opt %s -t sm_90 -D 'FROM=volatile device' --set distinct_buffers=false --emit | FileCheck %s --check-prefix=POLLS
// RUN: galvan-opt %s -t sm_90 -D 'FROM=device const' --emit | FileCheck %s --check-prefix=STAYS
// RUN: galvan-opt %s -t sm_80 -D 'FROM=device const' --set distinct_buffers=false --emit | FileCheck %s --check-prefix=STAYS

// Nothing touches memory before the wait, and no load may be moved there as one of read-only memory.
// CHECK-NOT: {{ld|st}}.global
// CHECK: griddepcontrol.wait;
// CHECK: griddepcontrol.launch_dependents;
// CHECK: ld.global

// POLLS: griddepcontrol.wait;
// POLLS-NOT: launch_dependents

// STAYS-NOT: griddepcontrol
kernel void k(FROM int* x, device int* y, uint i [[thread_position_in_grid]]) {
  y[i] = x[i] + x[0];
}
