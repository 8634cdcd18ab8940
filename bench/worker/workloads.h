#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data.h"
#include "galvan/queue.h"

namespace galvan::bench {

/// Stands for `Workload::output` among the arguments.
struct Output {};

using ReadOutput = std::function<void(std::size_t offset, std::span<std::byte>)>;

/// One launch on random data, with what is needed to judge it.
struct Workload {
  std::string shape;
  std::vector<std::variant<Data, Output, std::uint32_t, float>> arguments;
  Size groups;
  Size group;

  /// What the output holds before the first launch.
  Data output;
  /// The error of a sample of the output after one launch, relative to the norm of a float64 reference.
  std::function<double(const ReadOutput&)> error;
  double tolerance = 1e-5;

  /// The fewest bytes that a memory-bound kernel must move, or the operations of an arithmetic-bound one.
  double bytes = 0;
  double operations = 0;
};

/// How much work to do. The usual size is larger on a GPU than on the CPU.
struct Scale {
  bool for_gpu = false;
  double times_usual = 1;
};

struct Benchmark {
  std::string name;
  /// The name of its files in kernels/ and twins/opencl/. The copy that measures bandwidth has none.
  std::string stem;
  Workload (*make)(Scale scale);
};

const std::vector<Benchmark>& benchmarks();

}  // namespace galvan::bench
