enum { tile = 64, depth = 32, padding = 8 };

OVERLOADED float4 load4(global const float* place) { return *(global const float4*)place; }
OVERLOADED float4 load4(global const Half* place) { return vloada_half4(0, (global const half*)place); }

// OpenCL has no simdgroup matrices. Each lane keeps the two elements of each 8x8 matrix that it has in Metal.
// Halves are widened once, on their way into the tiles.
kernel void matmul(global const T* restrict a, global const T* restrict b, global float* restrict c, uint size) {
  const uint2 group = (uint2)(get_group_id(0), get_group_id(1));
  const uint tid = get_local_id(0);
  local float a_tile[tile][depth + padding] __attribute__((aligned(16)));
  local float b_tile[depth][tile + padding] __attribute__((aligned(16)));

  a += (size_t)group.y * tile * size;
  b += group.x * tile;
  const uint top = tid / 64 * 32 + tid % 32 / 4;
  const uint left = tid / 32 % 2 * 32 + tid % 4 * 2;

  float sums[4][4][2] = {0};
  for (uint start = 0; start < size; start += depth) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint part = 0; part < 4; ++part) {
      const uint n = (part * 128 + tid) * 4;
      *(local float4*)&a_tile[n / depth][n % depth] = load4(&a[n / depth * size + n % depth]);
      *(local float4*)&b_tile[n / tile][n % tile] = load4(&b[n / tile * size + n % tile]);
    }
    a += depth;
    b += depth * size;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint k = 0; k < depth; ++k) {
      for (int i = 0; i < 4; ++i) {
        const float row = a_tile[top + 8 * i][k];
        for (int j = 0; j < 4; ++j) {
          for (int e = 0; e < 2; ++e) sums[i][j][e] += row * b_tile[k][left + 8 * j + e];
        }
      }
    }
  }

  c += (size_t)(group.y * tile + top) * size + group.x * tile + left;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      for (int e = 0; e < 2; ++e) c[8 * i * size + 8 * j + e] = sums[i][j][e];
    }
  }
}
