#include <MetalPerformancePrimitives/MetalPerformancePrimitives.h>
#include <metal_stdlib>
using namespace metal;
using namespace mpp::tensor_ops;

// The plain use of the operation: four simdgroups make each tile of 64 by 32, from tensors in buffers.
kernel void product(const device T* a, const device T* b, device T* c, constant int& m, constant int& n,
                    constant int& k, uint2 group [[threadgroup_position_in_grid]]) {
  auto rows = tensor(a, dextents<int, 2>(k, m)).slice(0, 64 * group.y);
  auto columns = tensor(b, dextents<int, 2>(k, n)).slice(0, 32 * group.x);
  auto tile = tensor(c, dextents<int, 2>(n, m)).slice(32 * group.x, 64 * group.y);
  constexpr auto shape = matmul2d_descriptor(64, 32, static_cast<int>(dynamic_extent), false, true);
  matmul2d<shape, execution_simdgroups<4>> operation;
  operation.run(rows, columns, tile);
}
