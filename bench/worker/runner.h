#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "galvan/device.h"
#include "workloads.h"

namespace galvan::bench {

/// A workload, ready to launch through Galvan or one of its peers.
class Runner {
 public:
  virtual ~Runner() = default;

  /// What runs it, with its version.
  virtual std::string description() const = 0;
  /// Launches it `count` times, and gives the seconds that each launch took.
  virtual std::vector<double> time(int count) = 0;
  virtual void read_output(std::size_t offset, std::span<std::byte> bytes) const = 0;
};

/// Thrown for a peer that this machine or this build lacks.
struct MissingPeer : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Job {
  Device device;
  Benchmark benchmark;
  Workload workload;
  /// Holds kernels/ and twins/.
  std::filesystem::path sources;
};

std::unique_ptr<Runner> galvan_runner(const Job& job);
std::unique_ptr<Runner> nvcc_runner(const Job& job);
/// On the first CPU device that the OpenCL loader finds.
std::unique_ptr<Runner> opencl_runner(const Job& job);
std::unique_ptr<Runner> c_runner(const Job& job);
std::unique_ptr<Runner> openblas_runner(const Job& job);

}  // namespace galvan::bench
