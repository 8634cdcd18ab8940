// Checks one kernel through one runner, for ../run.py, and then times it once for each line of input. Each
// line of output has fields between tabs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>

#include "runner.h"

namespace galvan::bench {
namespace {

constexpr int missing_status = 77;

using MakeRunner = std::unique_ptr<Runner> (*)(const Job&);

MakeRunner find_runner(const std::string& name) {
  static const std::map<std::string, MakeRunner> runners = {
      {"galvan", galvan_runner}, {"c", c_runner}, {"openblas", openblas_runner},
#ifdef GALVAN_BENCH_NVCC
      {"nvcc", nvcc_runner},
#endif
#ifdef GALVAN_BENCH_OPENCL
      {"opencl", opencl_runner},
#endif
  };
  if (!runners.contains(name)) throw MissingPeer("the benchmark was built without " + name);
  return runners.at(name);
}

void list() {
  for (const Benchmark& benchmark : benchmarks()) fmt::print("kernel\t{}\n", benchmark.name);
  for (const Device& device :
       std::getenv("GALVAN_DEVICE") ? std::vector{Device::system_default()} : Device::all()) {
    fmt::print("device\t{}\t{}\t{}\n", to_string(device.id()), device.name(), device.architecture());
  }
}

/// The median of as many launches as fit into a twentieth of a second, from 1 to 25.
double take_turn(Runner& runner, double expected_seconds) {
  std::vector<double> seconds = runner.time(static_cast<int>(std::clamp(0.05 / expected_seconds, 1.0, 25.0)));
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void serve(MakeRunner make_runner, const Job& job) {
  const Workload& workload = job.workload;
  const std::unique_ptr<Runner> runner = make_runner(job);
  double seconds = runner->time(1).front();
  const double error =
      workload.error([&](std::size_t offset, auto bytes) { runner->read_output(offset, bytes); });
  if (std::isnan(error) || error > workload.tolerance) {
    throw std::runtime_error(fmt::format("the result is wrong: its relative error is {:.2g}", error));
  }
  fmt::print("{}\t{}\t{}\t{}\t{}\n", runner->description(), workload.shape, workload.bytes,
             workload.operations, error);
  std::fflush(stdout);
  for (std::string line; std::getline(std::cin, line);) {
    seconds = take_turn(*runner, seconds);
    fmt::print("seconds\t{}\n", seconds);
    std::fflush(stdout);
  }
}

void run(const std::vector<std::string>& words) {
  if (words.size() != 4) throw std::runtime_error("expected `list`, or RUNNER DEVICE SCALE KERNEL");
  const MakeRunner make_runner = find_runner(words[0]);
  const Device device = Device::open(words[1]);
  // A WebGPU adapter's buffers may be limited to 128 MiB.
  const Scale scale{.for_gpu = !device.id().is_cpu() && device.limits().max_buffer_bytes >= 1 << 30,
                    .times_usual = std::stod(words[2])};
  const std::filesystem::path sources = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto benchmark = std::ranges::find(benchmarks(), words[3], &Benchmark::name);
  if (benchmark == benchmarks().end()) throw std::runtime_error("there is no kernel " + words[3]);
  serve(make_runner, {device, *benchmark, benchmark->make(scale), sources});
}

}  // namespace
}  // namespace galvan::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words == std::vector<std::string>{"list"}) {
    galvan::bench::list();
  } else {
    galvan::bench::run(words);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const galvan::bench::MissingPeer*>(&error) ? galvan::bench::missing_status : 1;
}
