// RUN: galvan-opt %s -t sm_90 -k groups --stop-after ptx-pipeline-into-cache | FileCheck %s --check-prefix=GROUPS
// RUN: galvan-opt %s -t sm_90 -k column --stop-after ptx-pipeline-into-cache | FileCheck %s --check-prefix=COLUMN

// Only `x` has an address of its own in each thread of each group that can be worked out ahead. Its second
// load is a neighbour. At 4 bytes a thread, it looks two waves ahead, if that group exists.
// GROUPS: [[GROUP:%[0-9]+]] = {{.*}}ctaid.x()
// GROUPS: [[AHEAD:%[0-9]+]] = mul i32 {{%[0-9]+}}, 2
// GROUPS-NEXT: add i32 [[GROUP]], [[AHEAD]]
// GROUPS: icmp ult
// GROUPS: asm {{.*}}prefetch.global.L2{{.*}}(i1 %
// GROUPS-NOT: prefetch.global
kernel void groups(device const int* x, device const int* table, device const int* weights, device int* y,
                   uint i [[thread_position_in_grid]], uint local [[thread_position_in_threadgroup]]) {
  y[i] = table[x[i]] + x[i + 1] + weights[local];
}

// Each lane would make a request of its own.
// COLUMN: load i32, ptr addrspace(1)
// COLUMN-NOT: prefetch.global
kernel void column(device const int* x, device int* y, constant uint& pitch, uint i [[thread_position_in_grid]]) {
  y[i] = x[i * pitch];
}
