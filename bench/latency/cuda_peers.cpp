#include <stdexcept>

#include "peers.h"

#ifdef GALVAN_NVRTC

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <array>

// The second macro lets the headers' own macros choose a function's version first.
#define GALVAN_NAME_OF(function) #function
#define GALVAN_FIND(library, function) \
  reinterpret_cast<decltype(&(function))>(dlsym(library, GALVAN_NAME_OF(function)))
#define GALVAN_CALL(library, function, ...) require(GALVAN_FIND(library, function)(__VA_ARGS__), #function)

namespace galvan::latency {
namespace {

void require(int result, const char* function) {
  if (result != 0) throw std::runtime_error(std::string(function) + " failed: " + std::to_string(result));
}

void* nvrtc() {
  static void* const library = [] {
    void* const as_built = dlopen(GALVAN_NVRTC, RTLD_NOW);
    const std::string name = "libnvrtc.so." + std::to_string(CUDA_VERSION / 1000);
    return as_built != nullptr ? as_built : dlopen(name.c_str(), RTLD_NOW);
  }();
  return library;
}

class CudaLauncher final : public Launcher {
 public:
  CudaLauncher(int device, const std::vector<float>& x) {
    const std::string ptx = compile_with_nvrtc(R"(
      extern "C" __global__ void saxpy(const float* x, float* y, float a) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        y[i] += a * x[i];
      })",
                                               "compute_75");
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    GALVAN_CALL(cuda_, cuDevicePrimaryCtxRetain, &context, device);
    GALVAN_CALL(cuda_, cuCtxSetCurrent, context);
    GALVAN_CALL(cuda_, cuModuleLoadData, &module, ptx.c_str());
    GALVAN_CALL(cuda_, cuModuleGetFunction, &function_, module, "saxpy");
    GALVAN_CALL(cuda_, cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
    GALVAN_CALL(cuda_, cuMemAlloc, &x_, bytes);
    GALVAN_CALL(cuda_, cuMemAlloc, &y_, bytes);
    GALVAN_CALL(cuda_, cuMemcpyHtoDAsync, x_, x.data(), bytes, stream_);
    GALVAN_CALL(cuda_, cuMemsetD8Async, y_, 0, bytes, stream_);
  }

  std::string name() const override { return "cuLaunchKernel"; }

  void launch() override {
    float a = 1;
    std::array<void*, 3> arguments = {&x_, &y_, &a};
    require(launch_kernel_(function_, saxpy_threads / saxpy_group, 1, 1, saxpy_group, 1, 1, 0, stream_,
                           arguments.data(), nullptr),
            "cuLaunchKernel");
  }

  void wait() override { require(synchronize_(stream_), "cuStreamSynchronize"); }

  std::vector<float> y() override {
    std::vector<float> values(saxpy_threads);
    GALVAN_CALL(cuda_, cuMemcpyDtoHAsync, values.data(), y_, bytes, stream_);
    wait();
    return values;
  }

 private:
  static constexpr std::size_t bytes = saxpy_threads * sizeof(float);

  void* cuda_ = dlopen("libcuda.so.1", RTLD_NOW);
  decltype(&cuLaunchKernel) launch_kernel_ = GALVAN_FIND(cuda_, cuLaunchKernel);
  decltype(&cuStreamSynchronize) synchronize_ = GALVAN_FIND(cuda_, cuStreamSynchronize);
  CUfunction function_ = nullptr;
  CUstream stream_ = nullptr;
  CUdeviceptr x_ = 0;
  CUdeviceptr y_ = 0;
};

}  // namespace

std::unique_ptr<Launcher> make_cuda_launcher(int device, const std::vector<float>& x) {
  return has_nvrtc() ? std::make_unique<CudaLauncher>(device, x) : nullptr;
}

bool has_nvrtc() {
  return nvrtc() != nullptr;
}

std::string compile_with_nvrtc(const std::string& source, const std::string& architecture) {
  const std::string target = "--gpu-architecture=" + architecture;
  const char* const option = target.c_str();
  nvrtcProgram program = nullptr;
  GALVAN_CALL(nvrtc(), nvrtcCreateProgram, &program, source.c_str(), "twin.cu", 0, nullptr, nullptr);
  GALVAN_CALL(nvrtc(), nvrtcCompileProgram, program, 1, &option);
  std::size_t size = 0;
  std::string code;
  if (architecture.starts_with("sm_")) {
    GALVAN_CALL(nvrtc(), nvrtcGetCUBINSize, program, &size);
    code.resize(size);
    GALVAN_CALL(nvrtc(), nvrtcGetCUBIN, program, code.data());
  } else {
    GALVAN_CALL(nvrtc(), nvrtcGetPTXSize, program, &size);
    code.resize(size);
    GALVAN_CALL(nvrtc(), nvrtcGetPTX, program, code.data());
  }
  GALVAN_CALL(nvrtc(), nvrtcDestroyProgram, &program);
  return code;
}

}  // namespace galvan::latency

#else

namespace galvan::latency {

std::unique_ptr<Launcher> make_cuda_launcher(int /*device*/, const std::vector<float>& /*x*/) {
  return nullptr;
}

bool has_nvrtc() {
  return false;
}

std::string compile_with_nvrtc(const std::string& /*source*/, const std::string& /*architecture*/) {
  throw std::logic_error("this program was built without NVRTC");
}

}  // namespace galvan::latency

#endif
