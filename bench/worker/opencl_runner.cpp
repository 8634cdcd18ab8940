#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <fstream>
#include <iterator>

#include "runner.h"

namespace galvan::bench {
namespace {

cl::Context cpu_context() try { return {CL_DEVICE_TYPE_CPU}; } catch (const cl::Error&) {
  throw MissingPeer("OpenCL finds no CPU device");
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A file holds one kernel. `T` is the type that the Metal template is instantiated for.
cl::Kernel build_kernel(const cl::Context& context, const Job& job) try {
  const std::filesystem::path folder = job.sources / "twins/opencl";
  const cl::Program program(
      context, read_file(folder / "prelude.cl") + read_file(folder / (job.benchmark.stem + ".cl")));
  program.build(job.benchmark.name.ends_with("f16") ? "-cl-std=CL3.0 -DT=Half" : "-cl-std=CL3.0 -DT=float");
  return {program, job.benchmark.stem.c_str()};
} catch (const cl::BuildError& error) {
  throw std::runtime_error(error.getBuildLog().at(0).second);
}

class OpenClRunner : public Runner {
 public:
  explicit OpenClRunner(const Job& job)
      : kernel_(build_kernel(context_, job)), output_(upload(job.workload.output)) {
    const Size groups = job.workload.groups;
    const Size group = job.workload.group;
    global_ = {groups.x * group.x, groups.y * group.y, groups.z * group.z};
    local_ = {group.x, group.y, group.z};
    cl_uint index = 0;
    for (const auto& argument : job.workload.arguments) {
      std::visit([&](const auto& value) { kernel_.setArg(index++, value_of(value)); }, argument);
    }
  }

  std::string description() const override {
    const cl::Device device = queue_.getInfo<CL_QUEUE_DEVICE>();
    return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() + " " +
           device.getInfo<CL_DRIVER_VERSION>();
  }

  std::vector<double> time(int count) override {
    std::vector<cl::Event> events(count);
    for (cl::Event& event : events) {
      queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, global_, local_, nullptr, &event);
    }
    queue_.finish();
    std::vector<double> seconds(count);
    for (int i = 0; i < count; ++i) {
      seconds[i] = 1e-9 * (events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                           events[i].getProfilingInfo<CL_PROFILING_COMMAND_START>());
    }
    return seconds;
  }

  void read_output(std::size_t offset, std::span<std::byte> bytes) const override {
    queue_.enqueueReadBuffer(output_, CL_TRUE, offset, bytes.size(), bytes.data());
  }

 private:
  cl::Buffer upload(const Data& data) const {
    cl::Buffer buffer(context_, CL_MEM_READ_WRITE, data.size);
    for (std::size_t offset = 0; offset < data.size; offset += data.period->size()) {
      const std::size_t size = std::min(data.period->size(), data.size - offset);
      queue_.enqueueWriteBuffer(buffer, CL_TRUE, offset, size, data.period->data());
    }
    return buffer;
  }

  cl::Buffer value_of(const Data& data) { return inputs_.emplace_back(upload(data)); }
  cl::Buffer value_of(Output) const { return output_; }
  static float value_of(float number) { return number; }
  static cl_uint value_of(std::uint32_t number) { return number; }

  cl::Context context_ = cpu_context();
  cl::CommandQueue queue_{context_, CL_QUEUE_PROFILING_ENABLE};
  cl::Kernel kernel_;
  cl::Buffer output_;
  std::vector<cl::Buffer> inputs_;
  cl::NDRange global_;
  cl::NDRange local_;
};

}  // namespace

std::unique_ptr<Runner> opencl_runner(const Job& job) {
  return std::make_unique<OpenClRunner>(job);
}

}  // namespace galvan::bench
