// The Metal kernels, line for line in CUDA.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

using uint = unsigned;

constexpr int reads = 4;

inline __device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

inline __device__ float warp_max(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

__global__ void saxpy(const float* __restrict__ x, float* __restrict__ y, float a) {
  const uint i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a * x[i] + y[i];
}

template <typename T>
__global__ void rms_norm(const T* __restrict__ x, const T* __restrict__ weights, T* __restrict__ out,
                         uint columns, float epsilon) {
  __shared__ float partial[32];
  __shared__ float scale;
  const uint lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;

  const uint first = threadIdx.x * reads;
  x += size_t(blockIdx.x) * columns + first;
  out += size_t(blockIdx.x) * columns + first;
  weights += first;

  float values[reads];
  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) values[i] = x[i];
  } else {
    for (int i = 0; i < reads; ++i) values[i] = first + i < columns ? float(x[i]) : 0.0f;
  }

  float sum = 0;
  for (int i = 0; i < reads; ++i) sum += values[i] * values[i];
  sum = warp_sum(sum);
  if (lane == 0) partial[warp] = sum;
  __syncthreads();

  if (warp == 0) {
    sum = warp_sum(lane < warps ? partial[lane] : 0.0f);
    if (lane == 0) scale = rsqrtf(sum / columns + epsilon);
  }
  __syncthreads();

  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) out[i] = weights[i] * T(values[i] * scale);
  } else {
    for (int i = 0; i < reads; ++i) {
      if (first + i < columns) out[i] = weights[i] * T(values[i] * scale);
    }
  }
}

template <typename T>
__global__ void softmax(const T* __restrict__ x, T* __restrict__ out, uint columns) {
  __shared__ float maxima[32];
  __shared__ float sums[32];
  const uint lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;

  const uint first = threadIdx.x * reads;
  x += size_t(blockIdx.x) * columns + first;
  out += size_t(blockIdx.x) * columns + first;

  float values[reads];
  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) values[i] = x[i];
  } else {
    for (int i = 0; i < reads; ++i) values[i] = first + i < columns ? float(x[i]) : -INFINITY;
  }

  float highest = values[0];
  for (int i = 1; i < reads; ++i) highest = fmaxf(highest, values[i]);
  highest = warp_max(highest);
  if (lane == 0) maxima[warp] = highest;
  __syncthreads();
  highest = warp_max(lane < warps ? maxima[lane] : -INFINITY);

  float sum = 0;
  for (int i = 0; i < reads; ++i) {
    values[i] = __expf(values[i] - highest);
    sum += values[i];
  }
  sum = warp_sum(sum);
  if (lane == 0) sums[warp] = sum;
  __syncthreads();
  const float scale = 1 / warp_sum(lane < warps ? sums[lane] : 0.0f);

  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) out[i] = T(values[i] * scale);
  } else {
    for (int i = 0; i < reads; ++i) {
      if (first + i < columns) out[i] = T(values[i] * scale);
    }
  }
}

__global__ void tree_sum(const float* __restrict__ x, float* __restrict__ sums) {
  __shared__ float tree[256];
  const uint tid = threadIdx.x;
  tree[tid] = x[blockIdx.x * blockDim.x + tid];
  __syncthreads();
  for (uint step = blockDim.x / 2; step > 0; step /= 2) {
    if (tid < step) tree[tid] += tree[tid + step];
    __syncthreads();
  }
  if (tid == 0) sums[blockIdx.x] = tree[0];
}

__global__ void matvec_q4(const uint* __restrict__ weights, const half* __restrict__ scales,
                          const float* __restrict__ x, float* __restrict__ out, uint columns) {
  constexpr uint rows_per_warp = 4;
  const uint lane = threadIdx.x % 32;
  const uint first_row = (blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32) * rows_per_warp;
  const uint words = columns / 8;
  weights += size_t(first_row) * words;
  scales += size_t(first_row) * words / 4;

  float sums[rows_per_warp] = {};
  for (uint word = lane; word < words; word += 32) {
    float inputs[8];
    float total = 0;
    for (int i = 0; i < 8; ++i) {
      inputs[i] = x[word * 8 + i];
      total += inputs[i];
    }
    for (uint row = 0; row < rows_per_warp; ++row) {
      const uint packed = weights[row * words + word];
      float sum = -8 * total;
      for (int i = 0; i < 8; ++i) sum += inputs[i] * (packed >> 4 * i & 15);
      sums[row] += sum * float(scales[(row * words + word) / 4]);
    }
  }
  for (uint row = 0; row < rows_per_warp; ++row) {
    const float sum = warp_sum(sums[row]);
    if (lane == 0) out[first_row + row] = sum;
  }
}

// Tensor cores would round floats. Each lane keeps the two elements of each 8x8 matrix that it has in Metal.
__global__ void matmul_f32(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
                           uint size) {
  constexpr uint tile = 64, depth = 32, padding = 8;
  __shared__ __align__(16) float a_tile[tile][depth + padding];
  __shared__ __align__(16) float b_tile[depth][tile + padding];

  a += size_t(blockIdx.y) * tile * size;
  b += blockIdx.x * tile;
  const uint top = threadIdx.x / 64 * 32 + threadIdx.x % 32 / 4;
  const uint left = threadIdx.x / 32 % 2 * 32 + threadIdx.x % 4 * 2;

  float sums[4][4][2] = {};
  for (uint start = 0; start < size; start += depth) {
    __syncthreads();
    for (uint part = 0; part < 4; ++part) {
      const uint n = (part * 128 + threadIdx.x) * 4;
      *(float4*)&a_tile[n / depth][n % depth] = *(const float4*)&a[n / depth * size + n % depth];
      *(float4*)&b_tile[n / tile][n % tile] = *(const float4*)&b[n / tile * size + n % tile];
    }
    a += depth;
    b += depth * size;
    __syncthreads();

    for (uint k = 0; k < depth; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
          for (int e = 0; e < 2; ++e) sums[i][j][e] += a_tile[top + 8 * i][k] * b_tile[k][left + 8 * j + e];
        }
      }
    }
  }

  c += size_t(blockIdx.y * tile + top) * size + blockIdx.x * tile + left;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      for (int e = 0; e < 2; ++e) c[8 * i * size + 8 * j + e] = sums[i][j][e];
    }
  }
}

// With CUDA's own 16x16 fragments.
__global__ void matmul_f16(const half* __restrict__ a, const half* __restrict__ b, float* __restrict__ c,
                           uint size) {
  using namespace nvcuda::wmma;
  using Four = uint2;
  constexpr uint tile = 64, depth = 32, padding = 8;
  __shared__ __align__(32) half a_tile[tile][depth + padding];
  __shared__ __align__(32) half b_tile[depth][tile + padding];

  a += size_t(blockIdx.y) * tile * size;
  b += blockIdx.x * tile;
  const uint top = threadIdx.x / 64 * 32;
  const uint left = threadIdx.x / 32 % 2 * 32;

  fragment<accumulator, 16, 16, 16, float> sums[2][2];
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) fill_fragment(sums[i][j], 0.0f);
  }

  for (uint start = 0; start < size; start += depth) {
    __syncthreads();
    for (uint part = 0; part < 4; ++part) {
      const uint n = (part * 128 + threadIdx.x) * 4;
      *(Four*)&a_tile[n / depth][n % depth] = *(const Four*)&a[n / depth * size + n % depth];
      *(Four*)&b_tile[n / tile][n % tile] = *(const Four*)&b[n / tile * size + n % tile];
    }
    a += depth;
    b += depth * size;
    __syncthreads();

    for (uint k = 0; k < depth; k += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> rows[2];
      fragment<matrix_b, 16, 16, 16, half, row_major> columns[2];
      for (int i = 0; i < 2; ++i) {
        load_matrix_sync(rows[i], &a_tile[top + 16 * i][k], depth + padding);
        load_matrix_sync(columns[i], &b_tile[k][left + 16 * i], tile + padding);
      }
      for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 2; ++j) mma_sync(sums[i][j], rows[i], columns[j], sums[i][j]);
      }
    }
  }

  c += size_t(blockIdx.y * tile + top) * size + blockIdx.x * tile + left;
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j)
      store_matrix_sync(c + 16 * i * size + 16 * j, sums[i][j], size, mem_row_major);
  }
}

__global__ void attention(const half* __restrict__ queries, const half* __restrict__ keys,
                          const half* __restrict__ values, float* __restrict__ out, uint length,
                          float scale) {
  constexpr uint head_size = 128, per_lane = head_size / 32, warps = 32;
  __shared__ float maxima[warps];
  __shared__ float totals[warps];
  __shared__ float exchange[warps][32];
  const uint head = blockIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;

  const size_t start = (size_t(head) * length + warp) * head_size + lane * per_lane;
  keys += start;
  values += start;

  float query[per_lane];
  float sums[per_lane] = {};
  for (uint i = 0; i < per_lane; ++i)
    query[i] = scale * float(queries[head * head_size + lane * per_lane + i]);

  float highest = -INFINITY;
  float total = 0;
  for (uint key = warp; key < length; key += warps) {
    float score = 0;
    for (uint i = 0; i < per_lane; ++i) score += query[i] * float(keys[i]);
    score = warp_sum(score);

    const float new_highest = fmaxf(highest, score);
    const float decay = __expf(highest - new_highest);
    const float weight = __expf(score - new_highest);
    highest = new_highest;
    total = total * decay + weight;
    for (uint i = 0; i < per_lane; ++i) sums[i] = sums[i] * decay + weight * float(values[i]);
    keys += warps * head_size;
    values += warps * head_size;
  }

  if (lane == 0) {
    maxima[warp] = highest;
    totals[warp] = total;
  }
  __syncthreads();
  const float decay = __expf(maxima[lane] - warp_max(maxima[lane]));
  total = warp_sum(totals[lane] * decay);

  for (uint i = 0; i < per_lane; ++i) {
    exchange[lane][warp] = sums[i];
    __syncthreads();
    const float sum = warp_sum(exchange[warp][lane] * decay);
    if (lane == 0) out[head * head_size + warp * per_lane + i] = sum / total;
    __syncthreads();
  }
}

__global__ void stencil(const float* __restrict__ in, float* __restrict__ out, uint side) {
  const uint x = blockIdx.x * blockDim.x + threadIdx.x;
  const uint y = blockIdx.y * blockDim.y + threadIdx.y;
  const uint z = blockIdx.z * blockDim.z + threadIdx.z;
  const uint plane = side * side;
  const uint i = z * plane + y * side + x;
  if (x == 0 || y == 0 || z == 0 || x == side - 1 || y == side - 1 || z == side - 1) {
    out[i] = in[i];
    return;
  }
  const float around = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane];
  out[i] = 0.4f * in[i] + 0.1f * around;
}

__global__ void histogram(const unsigned char* __restrict__ bytes, uint* __restrict__ bins, uint count) {
  __shared__ uint counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (uint i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&counts[bytes[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

__global__ void mandelbrot(uint* __restrict__ steps, uint side, uint limit) {
  const uint x = blockIdx.x * blockDim.x + threadIdx.x;
  const uint y = blockIdx.y * blockDim.y + threadIdx.y;
  const float2 c = {x * (3.0f / side) - 2.0f, y * (3.0f / side) - 1.5f};
  float2 z = {0, 0};
  uint step = 0;
  while (step < limit && z.x * z.x + z.y * z.y < 4) {
    z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
    ++step;
  }
  steps[y * side + x] = step;
}
