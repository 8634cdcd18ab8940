#include "peers.h"

#ifdef GALVAN_OPENCL

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace galvan::latency {
namespace {

constexpr const char* source = R"(
  kernel void saxpy(global const float* x, global float* y, float a) {
    const uint i = get_global_id(0);
    y[i] += a * x[i];
  })";

cl::Kernel build_saxpy(const cl::Context& context) {
  const cl::Program program(context, source);
  program.build("");
  return {program, "saxpy"};
}

class OpenClLauncher final : public Launcher {
 public:
  OpenClLauncher(const cl::Context& context, const std::vector<float>& x)
      : queue_(context),
        kernel_(build_saxpy(context)),
        x_(queue_, x.begin(), x.end(), /*readOnly=*/true),
        y_(context, CL_MEM_READ_WRITE, x.size() * sizeof(float)) {
    queue_.enqueueFillBuffer(y_, 0.0F, 0, x.size() * sizeof(float));
  }

  std::string name() const override {
    const cl::Device device = queue_.getInfo<CL_QUEUE_DEVICE>();
    return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() + " " +
           device.getInfo<CL_DRIVER_VERSION>();
  }

  void launch() override {
    kernel_.setArg(0, x_);
    kernel_.setArg(1, y_);
    kernel_.setArg(2, 1.0F);
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, saxpy_threads, saxpy_group);
  }

  void wait() override { queue_.finish(); }

  std::vector<float> y() override {
    std::vector<float> values(saxpy_threads);
    cl::copy(queue_, y_, values.begin(), values.end());
    return values;
  }

 private:
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  cl::Buffer x_;
  cl::Buffer y_;
};

cl::Context cpu_context() try { return {CL_DEVICE_TYPE_CPU}; } catch (const cl::Error&) {
  return {};
}

}  // namespace

std::unique_ptr<Launcher> make_opencl_launcher(const std::vector<float>& x) {
  const cl::Context context = cpu_context();
  return context() != nullptr ? std::make_unique<OpenClLauncher>(context, x) : nullptr;
}

}  // namespace galvan::latency

#else

std::unique_ptr<galvan::latency::Launcher> galvan::latency::make_opencl_launcher(
    const std::vector<float>& /*x*/) {
  return nullptr;
}

#endif
