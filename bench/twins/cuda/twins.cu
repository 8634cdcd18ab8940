#include "twins.h"

#include <map>
#include <stdexcept>

#include "kernels.cuh"

namespace galvan::bench::twins {
namespace {

template <typename Kernel>
const void* address_of(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

const std::map<std::string_view, const void*> kernels = {
    {"saxpy", address_of(saxpy)},
    {"rms_norm_f32", address_of(rms_norm<float>)},
    {"rms_norm_f16", address_of(rms_norm<half>)},
    {"softmax_f32", address_of(softmax<float>)},
    {"softmax_f16", address_of(softmax<half>)},
    {"tree_sum", address_of(tree_sum)},
    {"matvec_q4", address_of(matvec_q4)},
    {"matmul_f32", address_of(matmul_f32)},
    {"matmul_f16", address_of(matmul_f16)},
    {"attention", address_of(attention)},
    {"stencil", address_of(stencil)},
    {"histogram", address_of(histogram)},
    {"mandelbrot", address_of(mandelbrot)},
};

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace

std::string compiler_version() {
  return "nvcc " + std::to_string(__CUDACC_VER_MAJOR__) + "." + std::to_string(__CUDACC_VER_MINOR__);
}

std::vector<double> time_on_gpu(const Launch& launch, int count) {
  const auto& [device, kernel, blocks, block, arguments] = launch;
  cudaStream_t stream = nullptr;
  check(cudaSetDevice(static_cast<int>(device)));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::vector<cudaEvent_t> events(count + 1);
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));

  check(cudaEventRecord(events[0], stream));
  for (int i = 0; i < count; ++i) {
    check(cudaLaunchKernel(kernels.at(kernel), dim3(blocks[0], blocks[1], blocks[2]),
                           dim3(block[0], block[1], block[2]), const_cast<void**>(arguments.data()), 0,
                           stream));
    check(cudaEventRecord(events[i + 1], stream));
  }
  check(cudaStreamSynchronize(stream));

  std::vector<double> seconds;
  for (int i = 0; i < count; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events[i], events[i + 1]));
    seconds.push_back(milliseconds * 1e-3);
  }
  for (const cudaEvent_t event : events) check(cudaEventDestroy(event));
  check(cudaStreamDestroy(stream));
  return seconds;
}

}  // namespace galvan::bench::twins
