// RUN: galvan-opt %s -k sizes --set 'tiling=[[16,4,1],[],[1,1],1,32768]' --stop-after specialize-groups -p sroa,instcombine | FileCheck %s --check-prefix=SIZES
// RUN: galvan-opt %s -k positions --set 'tiling=[[16,4,1],[],[1,1],1,32768]' --stop-after specialize-groups -p sroa,instcombine | FileCheck %s --check-prefix=POSITIONS
// RUN: galvan-opt %s -k parameters --set 'tiling=[[32,1,1],[128,64],[1,1],1,32768]' --stop-after specialize-groups -p sroa,instcombine | FileCheck %s --check-prefix=PARAMETERS
// RUN: galvan-opt %s -k grid --set 'tiling=[[16,4,1],[],[1,1],1,32768]' --stop-after specialize-groups -p sroa,instcombine | FileCheck %s --check-prefix=GRID
// RUN: galvan-opt %s -k sizes --stop-after optimize | FileCheck %s --check-prefix=UNKNOWN
#include <metal_stdlib>
using namespace metal;

// SIZES: store i32 1641,
// A launch without the facts may have any size.
// UNKNOWN: call {{.*}}@__galvan_group_size(
kernel void sizes(device uint* out, uint3 size [[threads_per_threadgroup]]) {
  *out = size.x * 100 + size.y * 10 + size.z;
}

// POSITIONS-DAG: call {{.*}}range(i32 0, 16) i32 @__galvan_thread_in_group(i32 {{.*}}0)
// POSITIONS-DAG: call {{.*}}range(i32 0, 4) i32 @__galvan_thread_in_group(i32 {{.*}}1)
// POSITIONS-DAG: call {{.*}}range(i32 0, 64) i32 @__galvan_thread_index(
// POSITIONS-DAG: call {{.*}}range(i32 0, 2) i32 @__galvan_simdgroup_index(
// POSITIONS-DAG: store i32 0,
kernel void positions(device uint* out, uint3 place [[thread_position_in_threadgroup]],
                      uint t [[thread_index_in_threadgroup]], uint simdgroup [[simdgroup_index_in_threadgroup]]) {
  out[t] = place.x + place.y + simdgroup;
  out[t + 64] = place.z;
}

// PARAMETERS: @first{{.*}} addrspace(3) global [128 x i8] undef, align 16
// PARAMETERS: @second{{.*}} addrspace(3) global [64 x i8] undef, align 64
// PARAMETERS: store i32 1, ptr addrspace(3) @first
// PARAMETERS: store i32 2, ptr addrspace(3) @second
struct alignas(64) Line {
  uint words[16];
};
kernel void parameters(threadgroup uint* first, device uint* out, threadgroup Line& second) {
  *first = 1;
  second.words[0] = 2;
}

// The same code runs for grids of any size.
// GRID: call {{.*}}@__galvan_groups_per_grid(
kernel void grid(device uint* out, uint3 groups [[threadgroups_per_grid]]) { *out = groups.x; }
