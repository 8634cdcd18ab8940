#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <random>
#include <stdexcept>

#include "comparisons.h"
#include "peers.h"
#include "timing.h"

namespace galvan::latency {
namespace {

constexpr int rounds = 7;

/// A kernel in both languages. Each has a constant, `SALT`, that makes it new to every cache.
struct Twins {
  std::string name;
  std::string metal;
  std::string cuda;
};

const std::array<Twins, 2> kernels = {{
    {"saxpy", R"(
      #include <metal_stdlib>
      using namespace metal;
      kernel void k(device const float* x, device float* y, constant float& a,
                    uint i [[thread_position_in_grid]]) {
        y[i] += a * x[i] + SALT;
      })",
     R"(
      extern "C" __global__ void k(const float* x, float* y, float a) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        y[i] += a * x[i] + SALT;
      })"},
    {"softmax", R"(
      #include <metal_stdlib>
      using namespace metal;
      kernel void k(device const float* x, device float* y, constant uint& n,
                    uint row [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]]) {
        x += row * n;
        y += row * n;
        float top = -SALT, sum = 0;
        for (uint i = lane; i < n; i += 32) top = max(top, x[i]);
        top = simd_max(top);
        for (uint i = lane; i < n; i += 32) sum += exp(x[i] - top);
        sum = simd_sum(sum);
        for (uint i = lane; i < n; i += 32) y[i] = exp(x[i] - top) / sum;
      })",
     R"(
      extern "C" __global__ void k(const float* x, float* y, unsigned n) {
        const unsigned lane = threadIdx.x % 32;
        x += blockIdx.x * n;
        y += blockIdx.x * n;
        float top = -SALT, sum = 0;
        for (unsigned i = lane; i < n; i += 32) top = fmaxf(top, x[i]);
        for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
        for (unsigned i = lane; i < n; i += 32) sum += expf(x[i] - top);
        for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
        for (unsigned i = lane; i < n; i += 32) y[i] = expf(x[i] - top) / sum;
      })"},
}};

std::string new_salt() {
  return fmt::format("{}.0f", std::random_device()());
}

std::string salted(const std::string& source) {
  return fmt::format("#define SALT {}\n{}", new_salt(), source);
}

double in_new_process(const std::function<double()>& measure) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  double seconds = 0;
  const pid_t child = fork();
  if (child == 0) {
    seconds = measure();
    _exit(write(ends[1], &seconds, sizeof seconds) == sizeof seconds ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &seconds, sizeof seconds) == sizeof seconds;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!answered) throw std::runtime_error("a compilation failed");
  return seconds;
}

Contender timed(std::string name, std::function<void()> work, std::string peer = "") {
  return {std::move(name), [work = std::move(work)] { return seconds_for(work); }, std::move(peer)};
}

/// NVRTC's time ends with PTX here, as Galvan's does.
std::vector<Contender> to_ptx(const std::optional<FileKernel>& file) {
  std::vector<Contender> contenders;
  for (const Twins& twins : kernels) {
    const std::string peer = "NVRTC, " + twins.name;
    if (has_nvrtc())
      contenders.push_back(timed(peer, [&] { compile_with_nvrtc(salted(twins.cuda), "compute_90"); }));
    contenders.push_back(timed(
        "Galvan, " + twins.name, [&] { Library::from_source(salted(twins.metal)).emit("k", "sm_90"); },
        peer));
  }
  if (!file) return contenders;
  const auto compile_file = [&] {
    CompileOptions options = file->options;
    options.defines["GALVAN_LATENCY_SALT"] = new_salt();
    Library::from_file(file->path, options).emit(file->name, "sm_90");
  };
  contenders.push_back(timed("Galvan, " + file->name, compile_file, "NVRTC, " + kernels.back().name));
  return contenders;
}

}  // namespace

void compare_first_compiles(const std::optional<FileKernel>& file) {
  std::vector<Contender> contenders = to_ptx(file);
  for (Contender& contender : contenders) {
    contender.measure = [measure = contender.measure] { return in_new_process(measure); };
  }
  compare("From source to PTX, first in a process", contenders, rounds);
}

void compare_compiles(const std::vector<Device>& devices, const std::optional<FileKernel>& file) {
  compare("From source to PTX, later in a process", to_ptx(file), rounds);
  for (const Twins& twins : kernels) {
    std::vector<Contender> contenders;
    const std::string peer = "NVRTC, to machine code";
    if (has_nvrtc())
      contenders.push_back(timed(peer, [&] { compile_with_nvrtc(salted(twins.cuda), "sm_90"); }));
    for (const Device& device : devices) {
      const auto load = [&](const std::string& source) {
        Pipeline(device, Library::from_source(source), "k");
      };
      const std::string id = to_string(device.id());
      contenders.push_back(timed(id + ", new", [load, &twins] { load(salted(twins.metal)); }, peer));
      contenders.push_back(timed(id + ", cached", [load, same = salted(twins.metal)] { load(same); }, peer));
    }
    compare("From source to a loaded pipeline: " + twins.name, contenders, rounds);
  }
}

}  // namespace galvan::latency
