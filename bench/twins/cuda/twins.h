#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

/// The benchmark's kernels as nvcc builds them.
namespace galvan::bench::twins {

struct Launch {
  unsigned device = 0;
  std::string_view kernel;
  std::array<unsigned, 3> blocks{};
  std::array<unsigned, 3> block{};
  /// The address of each argument's value.
  std::vector<void*> arguments;
};

std::string compiler_version();

/// Runs the kernel `count` times, and gives the GPU's time for each.
std::vector<double> time_on_gpu(const Launch& launch, int count);

}  // namespace galvan::bench::twins
