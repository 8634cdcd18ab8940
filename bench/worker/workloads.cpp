#include "workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

namespace galvan::bench {
namespace {

using Half = _Float16;
using std::size_t;
using std::uint32_t;

template <typename T>
RandomArray<T> random_array(size_t count) {
  static std::mt19937 engine;
  return {count, engine};
}

Data nans(size_t size) {
  return Data::filled(size, 0xFF);
}

/// Compares 16 rows, from the first to the last, with `expected(row)`.
template <typename T>
auto row_check(size_t rows, const std::function<std::vector<double>(size_t row)>& expected) {
  return [=](const ReadOutput& read) {
    constexpr size_t samples = 16;
    double error = 0;
    double norm = 0;
    for (size_t sample = 0; sample < samples; ++sample) {
      const size_t row = sample * (rows - 1) / (samples - 1);
      const std::vector<double> reference = expected(row);
      std::vector<T> actual(reference.size());
      read(row * actual.size() * sizeof(T), std::as_writable_bytes(std::span(actual)));
      for (size_t i = 0; i < actual.size(); ++i) {
        error += std::pow(static_cast<double>(actual[i]) - reference[i], 2);
        norm += std::pow(reference[i], 2);
      }
    }
    return std::sqrt(error / norm);
  };
}

std::vector<double> tabulate(size_t count, const std::function<double(size_t)>& element) {
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = element(i);
  return values;
}

double sum_of(size_t count, const std::function<double(size_t)>& term) {
  const std::vector<double> terms = tabulate(count, term);
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

std::vector<double> softmax_of(size_t count, const std::function<double(size_t)>& score) {
  const double total = sum_of(count, [&](size_t i) { return std::exp(score(i)); });
  return tabulate(count, [&](size_t i) { return std::exp(score(i)) / total; });
}

/// A multiple of `step`, for a kernel whose work grows as the extent to the power of `dimensions`.
uint32_t extent(Scale scale, uint32_t on_cpu, uint32_t on_gpu, uint32_t step = 1, int dimensions = 1) {
  const double exact = (scale.for_gpu ? on_gpu : on_cpu) * std::pow(scale.times_usual, 1.0 / dimensions);
  const double rounded = std::max(std::round(exact / step), 1.0) * step;
  if (rounded > std::numeric_limits<uint32_t>::max()) throw std::runtime_error("the scale is too large");
  return static_cast<uint32_t>(rounded);
}

template <typename T>
constexpr double tolerance_of = sizeof(T) == 2 ? 2e-3 : 1e-5;
/// Intel's native_exp is the least exact.
constexpr double fast_exp_tolerance = 2e-4;

Workload copy(Scale size) {
  constexpr size_t row_length = 1024;
  const size_t rows = extent(size, 1 << 15, 1 << 17);
  const auto x = random_array<float>(rows * row_length);
  const auto expected = [=](size_t row) {
    return tabulate(row_length, [&](size_t i) { return x[row * row_length + i]; });
  };
  return {.shape = fmt::format("{}", rows * row_length),
          .arguments = {x.data(), Output{}},
          .groups = rows,
          .group = row_length,
          .output = nans(x.data().size),
          .error = row_check<float>(rows, expected),
          .tolerance = 0,
          .bytes = 2.0 * x.data().size};
}

Workload saxpy(Scale size) {
  constexpr size_t group = 256;
  constexpr float a = 1.5F;
  const size_t count = extent(size, 1 << 25, 1 << 27, group);
  const auto x = random_array<float>(count);
  const auto y = random_array<float>(count);
  const auto expected = [=](size_t row) {
    return tabulate(group, [&](size_t i) { return a * x[row * group + i] + y[row * group + i]; });
  };
  return {.shape = fmt::format("{}", count),
          .arguments = {x.data(), Output{}, a},
          .groups = count / group,
          .group = group,
          .output = y.data(),
          .error = row_check<float>(count / group, expected),
          .bytes = 3.0 * y.data().size};
}

template <typename T>
Workload rms_norm(Scale size) {
  constexpr uint32_t columns = 4096;
  constexpr float epsilon = 1e-5F;
  const size_t rows = extent(size, 4096, 32768);
  const auto x = random_array<T>(rows * columns);
  const auto weights = random_array<T>(columns);
  const Data out = nans(x.data().size);
  const auto expected = [=](size_t row) {
    const double squares = sum_of(columns, [&](size_t i) { return std::pow(x[row * columns + i], 2); });
    const double scale = 1 / std::sqrt(squares / columns + epsilon);
    return tabulate(columns, [&](size_t i) { return x[row * columns + i] * scale * weights[i]; });
  };
  return {.shape = fmt::format("{}x{}", rows, columns),
          .arguments = {x.data(), weights.data(), Output{}, columns, epsilon},
          .groups = rows,
          .group = columns / 4,
          .output = out,
          .error = row_check<T>(rows, expected),
          .tolerance = tolerance_of<T>,
          .bytes = 2.0 * out.size};
}

template <typename T>
Workload softmax(Scale size) {
  constexpr uint32_t columns = 4096;
  const size_t rows = extent(size, 4096, 32768);
  const auto x = random_array<T>(rows * columns);
  const Data out = nans(x.data().size);
  const auto expected = [=](size_t row) {
    return softmax_of(columns, [&](size_t i) { return x[row * columns + i]; });
  };
  return {.shape = fmt::format("{}x{}", rows, columns),
          .arguments = {x.data(), Output{}, columns},
          .groups = rows,
          .group = columns / 4,
          .output = out,
          .error = row_check<T>(rows, expected),
          .tolerance = std::max(tolerance_of<T>, fast_exp_tolerance),
          .bytes = 2.0 * out.size};
}

Workload tree_sum(Scale size) {
  constexpr size_t group = 256;
  const size_t count = extent(size, 1 << 24, 1 << 26, group);
  const auto x = random_array<float>(count);
  const Data out = nans(count / group * sizeof(float));
  const auto expected = [=](size_t row) {
    return std::vector{sum_of(group, [&](size_t i) { return x[row * group + i]; })};
  };
  return {.shape = fmt::format("{}", count),
          .arguments = {x.data(), Output{}},
          .groups = count / group,
          .group = group,
          .output = out,
          .error = row_check<float>(count / group, expected),
          .bytes = 1.0 * x.data().size};
}

Workload matvec_q4(Scale size) {
  constexpr uint32_t columns = 8192;
  const size_t rows = extent(size, 8192, 65536, 8);
  const auto weights = random_array<uint32_t>(rows * columns / 8);
  const auto scales = random_array<Half>(rows * columns / 32);
  const auto x = random_array<float>(columns);
  const Data out = nans(rows * sizeof(float));
  const auto expected = [=](size_t row) {
    return std::vector{sum_of(columns, [&](size_t column) {
      const size_t i = row * columns + column;
      return scales[i / 32] * ((static_cast<uint32_t>(weights[i / 8]) >> 4 * (i % 8) & 15) - 8.0) * x[column];
    })};
  };
  return {.shape = fmt::format("{}x{}", rows, columns),
          .arguments = {weights.data(), scales.data(), x.data(), Output{}, columns},
          .groups = rows / 8,
          .group = 64,
          .output = out,
          .error = row_check<float>(rows, expected),
          .bytes = 1.0 * (weights.data().size + scales.data().size)};
}

template <typename T>
Workload matmul(Scale size) {
  const uint32_t side = extent(size, 1024, 4096, 64, 3);
  const auto a = random_array<T>(side * side);
  const auto b = random_array<T>(side * side);
  const Data out = nans(side * side * sizeof(float));
  const auto expected = [=](size_t row) {
    std::vector<double> sums(side);
    for (size_t k = 0; k < side; ++k) {
      const double factor = a[row * side + k];
      for (size_t column = 0; column < side; ++column) sums[column] += factor * b[k * side + column];
    }
    return sums;
  };
  return {.shape = fmt::format("{0}x{0}x{0}", side),
          .arguments = {a.data(), b.data(), Output{}, side},
          .groups = {side / 64, side / 64},
          .group = 128,
          .output = out,
          .error = row_check<float>(side, expected),
          .tolerance = 1e-4,
          .operations = 2.0 * side * side * side};
}

Workload attention(Scale size) {
  constexpr size_t head_size = 128;
  constexpr uint32_t length = 4096;
  constexpr float scale = 0.5F;
  const size_t heads = extent(size, 32, 256);
  const auto queries = random_array<Half>(heads * head_size);
  const auto keys = random_array<Half>(heads * length * head_size);
  const auto values = random_array<Half>(heads * length * head_size);
  const Data out = nans(heads * head_size * sizeof(float));
  const auto expected = [=](size_t head) {
    const auto at = [&](size_t key, size_t i) { return (head * length + key) * head_size + i; };
    const std::vector<double> weights = softmax_of(length, [&](size_t key) {
      return scale *
             sum_of(head_size, [&](size_t i) { return queries[head * head_size + i] * keys[at(key, i)]; });
    });
    return tabulate(head_size, [&](size_t i) {
      return sum_of(length, [&](size_t key) { return weights[key] * values[at(key, i)]; });
    });
  };
  return {.shape = fmt::format("{}x{}x{}", heads, length, head_size),
          .arguments = {queries.data(), keys.data(), values.data(), Output{}, length, scale},
          .groups = heads,
          .group = 1024,
          .output = out,
          .error = row_check<float>(heads, expected),
          .tolerance = fast_exp_tolerance,
          .bytes = 2.0 * keys.data().size};
}

Workload stencil(Scale size) {
  const uint32_t side = extent(size, 256, 512, 32, 3);
  const size_t plane = side * side;
  const auto in = random_array<float>(plane * side);
  const Data out = nans(in.data().size);
  const auto expected = [=](size_t z) {
    return tabulate(plane, [&](size_t xy) {
      const size_t i = z * plane + xy;
      const auto [low, high] = std::minmax({xy % side, xy / side, z});
      if (low == 0 || high == side - 1) return in[i];
      return 0.4 * in[i] +
             0.1 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane]);
    });
  };
  return {.shape = fmt::format("{0}x{0}x{0}", side),
          .arguments = {in.data(), Output{}, side},
          .groups = {side / 32, side / 4, side / 2},
          .group = {32, 4, 2},
          .output = out,
          .error = row_check<float>(side, expected),
          .bytes = 2.0 * out.size};
}

Workload histogram(Scale size) {
  constexpr size_t bins = 256;
  const uint32_t count = extent(size, 1 << 24, 1 << 28);
  const auto bytes = random_array<std::uint8_t>(count);
  const Data out = Data::filled(bins * sizeof(uint32_t), 0);
  std::vector<double> counts(bins);
  for (size_t i = 0; i < std::min<size_t>(count, bytes.period); ++i) {
    const size_t repeats = (count - 1 - i) / bytes.period + 1;
    counts[static_cast<size_t>(bytes[i])] += repeats;
  }
  return {.shape = fmt::format("{}", count),
          .arguments = {bytes.data(), Output{}, count},
          .groups = 4096,
          .group = bins,
          .output = out,
          .error = row_check<uint32_t>(1, [=](size_t) { return counts; }),
          .tolerance = 0,
          .bytes = 1.0 * count};
}

Workload mandelbrot(Scale size) {
  constexpr uint32_t limit = 256;
  const uint32_t side = extent(size, 1024, 4096, 32, 2);
  const Data out = nans(side * side * sizeof(uint32_t));
  const auto expected = [=](size_t row) {
    return tabulate(side, [&](size_t column) {
      const std::complex<double> c(3.0 * column / side - 2, 3.0 * row / side - 1.5);
      uint32_t step = 0;
      for (std::complex<double> z; step < limit && std::norm(z) < 4; z = z * z + c) ++step;
      return step;
    });
  };
  return {.shape = fmt::format("{0}x{0}", side),
          .arguments = {Output{}, side, limit},
          .groups = {side / 32, side / 8},
          .group = {32, 8},
          .output = out,
          .error = row_check<uint32_t>(side, expected),
          // Rounding moves the points on the set's edge.
          .tolerance = 0.02};
}

}  // namespace

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all = {
      {"copy", "", copy},
      {"saxpy", "saxpy", saxpy},
      {"rms_norm_f32", "rms_norm", rms_norm<float>},
      {"rms_norm_f16", "rms_norm", rms_norm<Half>},
      {"softmax_f32", "softmax", softmax<float>},
      {"softmax_f16", "softmax", softmax<Half>},
      {"tree_sum", "tree_sum", tree_sum},
      {"matvec_q4", "matvec_q4", matvec_q4},
      {"matmul_f32", "matmul", matmul<float>},
      {"matmul_f16", "matmul", matmul<Half>},
      {"attention", "attention", attention},
      {"stencil", "stencil", stencil},
      {"histogram", "histogram", histogram},
      {"mandelbrot", "mandelbrot", mandelbrot},
  };
  return all;
}

}  // namespace galvan::bench
