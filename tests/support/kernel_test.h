#pragma once

#include <gtest/gtest.h>

#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "galvan/galvan.h"
#include "support/data.h"
#include "support/expectations.h"
#include "support/small_floats.h"

/// Tests of kernels, which run on every device present, or on just those that TEST_DEVICES lists:
///
///     GALVAN_KERNEL_SUITE(Arithmetic);
///
///     TEST_P(Arithmetic, Scales) {
///       std::vector<float> x = {1, 2, 3};
///       run(R"(kernel void k(device float* x, constant float& a, uint i [[thread_position_in_grid]]) {
///                x[i] *= a;
///              })",
///           {.threads = 3, .group = 32}, x, 2.0f);
///       EXPECT_EQ(x, (std::vector<float>{2, 4, 6}));
///     }
///
/// Arguments go in the order of the parameters. A vector becomes a buffer, and is read back unless it is
/// const. What converts to an `Argument` is passed as that, and any other value as its bytes.
#define GALVAN_KERNEL_SUITE(Name)                                                    \
  using Name = ::galvan::test::KernelTest; /* NOLINT(bugprone-macro-parentheses) */  \
  INSTANTIATE_TEST_SUITE_P(, Name, ::testing::ValuesIn(::galvan::test::executors()), \
                           ::testing::PrintToStringParamName())

namespace galvan::test {

/// Something that runs kernels. It gives a test its last name, as in `Arithmetic.Scales/CUDA0`.
struct Executor {
  DeviceId device;
  /// The sanitizer's executor, not the device's own code.
  bool one_thread_at_a_time = false;
};

std::ostream& operator<<(std::ostream& stream, const Executor& executor);

std::vector<Executor> device_executors();
std::vector<Executor> executors();

/// Give `threads` or `groups`.
struct Grid {
  Size threads = 0;
  Size groups = 0;
  Size group = 1;
};

struct KernelOptions {
  /// May be left out if the source has one kernel.
  std::string kernel;
  Constants constants;
  CompileOptions compile;
};

/// Parses `source` after `#include <metal_stdlib>` and `using namespace metal;`. Its first line is line 1 of
/// `test.metal`. Recent results are kept, so that each executor need not parse again.
Library parse(std::string_view source, const CompileOptions& options = {});

/// A compiled kernel: `kernel({.threads = 64, .group = 32}, x, y)` runs it and waits.
class Kernel {
 public:
  Kernel(const Executor& executor, std::string_view source, const KernelOptions& options = {});

  const Pipeline& pipeline() const { return pipeline_; }

  template <typename... Values>
  void operator()(const Grid& grid, Values&&... values) const {
    Call call;
    (add(call, values), ...);
    run(grid, call);
  }

 private:
  struct Call {
    std::vector<Argument> arguments;
    std::vector<std::pair<Buffer, std::span<std::byte>>> results;
  };

  template <typename T>
  void add(Call& call, const std::vector<T>& values) const {
    add_buffer(call, std::as_bytes(std::span(values)), {});
  }
  template <typename T>
  void add(Call& call, std::vector<T>& values) const {
    add_buffer(call, std::as_bytes(std::span(values)), std::as_writable_bytes(std::span(values)));
  }
  template <typename T>
  void add(Call& call, const T& value) const {
    if constexpr (std::is_convertible_v<T, Argument>) {
      call.arguments.emplace_back(value);
    } else {
      call.arguments.push_back(Argument::of(value));
    }
  }
  void add_buffer(Call& call, std::span<const std::byte> contents, std::span<std::byte> result) const;
  void run(const Grid& grid, const Call& call) const;

  Pipeline pipeline_;
};

class KernelTest : public testing::TestWithParam<Executor> {
 protected:
  static Device device() { return Device::open(GetParam().device); }

  static Kernel compile(std::string_view source, const KernelOptions& options = {}) {
    return {GetParam(), source, options};
  }

  template <typename... Values>
  static void run(std::string_view source, const Grid& grid, Values&&... values) {
    compile(source)(grid, values...);
  }
};

}  // namespace galvan::test
