// A float matrix times a half or bfloat one, for which a back end may split each float into two terms.
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr std::size_t groups = 24;

struct Form {
  bool is_bfloat;
  bool is_float_on_the_left;
  /// In tiles of 8.
  std::size_t rows, columns, depth;
  /// The factors go through threadgroup memory.
  bool is_staged = false;

  std::size_t left_size() const { return 64 * rows * depth; }
  std::size_t right_size() const { return 64 * depth * columns; }
  std::size_t float_size() const { return is_float_on_the_left ? left_size() : right_size(); }
  std::size_t narrow_size() const { return is_float_on_the_left ? right_size() : left_size(); }
};

constexpr std::array<Form, 8> forms = {{{false, true, 1, 1, 1},
                                        {true, false, 1, 1, 1, true},
                                        {false, true, 2, 2, 2, true},
                                        {false, false, 2, 2, 2},
                                        {true, true, 1, 3, 2},
                                        {true, false, 3, 2, 1, true},
                                        {false, false, 1, 2, 2, true},
                                        {true, true, 2, 1, 3, true}}};

constexpr std::string_view source = R"(
  kernel void k(device const A* left, device const B* right, device float* out,
                uint group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_threadgroup]]) {
    left += group * 64 * M * K;
    right += group * 64 * K * N;
  #if STAGED
    threadgroup A a[64 * M * K];
    threadgroup B b[64 * K * N];
    for (uint i = lane; i < 64 * M * K; i += 32) a[i] = left[i];
    for (uint i = lane; i < 64 * K * N; i += 32) b[i] = right[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
  #else
    const auto a = left;
    const auto b = right;
  #endif
    simdgroup_matrix<A, 8> x[M * K];
    simdgroup_matrix<B, 8> y[K * N];
    _Pragma("unroll") for (int i = 0; i < M * K; ++i) simdgroup_load(x[i], a + i / K * 64 * K + i % K * 8, 8 * K);
    _Pragma("unroll") for (int i = 0; i < K * N; ++i) simdgroup_load(y[i], b + i / N * 64 * N + i % N * 8, 8 * N);
    simdgroup_float8x8 sums[M * N];
    _Pragma("unroll") for (int i = 0; i < M * N; ++i) {
      sums[i] = simdgroup_float8x8(0.0f);
      _Pragma("unroll") for (int k = 0; k < K; ++k)
        simdgroup_multiply_accumulate(sums[i], x[i / N * K + k], y[k * N + i % N], sums[i]);
    }
    _Pragma("unroll") for (int i = 0; i < M * N; ++i)
      simdgroup_store(sums[i], out + group * 64 * M * N + i / N * 64 * N + i % N * 8, 8 * N);
  })";

/// Each group has an exponent of its own from `low` to `high`, and each element one within `spread` of that.
std::vector<float> factors(std::size_t size, int low, int high, int spread, std::uint32_t seed) {
  const auto fractions = random_values(groups * size, -1, 1, seed);
  const auto centres = random_values<int>(groups, low, high, seed + 1);
  const auto offsets = random_values<int>(groups * size, -spread, spread, seed + 2);
  return tabulate<float>(fractions.size(), [&](std::size_t i) {
    return std::ldexp(fractions[i] + std::copysign(1.0F, fractions[i]), centres[i / size] + offsets[i]);
  });
}

class MixedProducts : public KernelTest {
 protected:
  static Kernel kernel_for(const Form& form) {
    const std::string type = form.is_bfloat ? "bfloat" : "half";
    return compile(source, {.compile = {.defines = {
                                            {"A", form.is_float_on_the_left ? "float" : type},
                                            {"B", form.is_float_on_the_left ? type : "float"},
                                            {"M", std::to_string(form.rows)},
                                            {"N", std::to_string(form.columns)},
                                            {"K", std::to_string(form.depth)},
                                            {"STAGED", form.is_staged ? "1" : "0"},
                                        }}});
  }

  template <typename Narrow>
  static void check_as(const Kernel& kernel, const Form& form, const std::vector<float>& floats,
                       const std::vector<float>& others) {
    const std::vector<Narrow> narrow(others.begin(), others.end());
    std::vector<float> out(groups * 64 * form.rows * form.columns);
    std::vector<double> left(floats.begin(), floats.end());
    std::vector<double> right(narrow.begin(), narrow.end());
    if (form.is_float_on_the_left) {
      kernel({.groups = groups, .group = 32}, floats, narrow, out);
    } else {
      kernel({.groups = groups, .group = 32}, narrow, floats, out);
      left.swap(right);
    }
    const std::size_t width = 8 * form.columns;
    const std::size_t depth = 8 * form.depth;
    for (std::size_t at = 0; at < out.size(); ++at) {
      const std::size_t row = at / width;
      const std::size_t top = row / (8 * form.rows) * form.right_size() + at % width;
      double sum = 0;
      double size = 0;
      for (std::size_t k = 0; k < depth; ++k) {
        const double product = left[row * depth + k] * right[top + k * width];
        sum += product;
        size += std::abs(product);
      }
      // Two terms lose 2^-22 of a float. The rest is for the sums, which tensor cores cut short.
      const double bound = std::isfinite(sum) ? 0x1p-20 * size : 0;
      ASSERT_TRUE(out[at] == sum || std::abs(out[at] - sum) <= bound ||
                  (std::isnan(sum) && std::isnan(out[at])))
          << out[at] << " for " << sum << " within " << bound << " at " << at << " of form "
          << &form - forms.data();
    }
  }

  static void check(const Kernel& kernel, const Form& form, const std::vector<float>& floats,
                    const std::vector<float>& narrow) {
    (form.is_bfloat ? check_as<BFloat> : check_as<Half>)(kernel, form, floats, narrow);
  }
};

INSTANTIATE_TEST_SUITE_P(, MixedProducts, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(MixedProducts, KeepTwentyBitsOverAWideRange) {
  // No product comes near the ends of a float's range. Some halves are denormal.
  for (const Form& form : forms) {
    const Kernel kernel = kernel_for(form);
    check(kernel, form,
          factors(form.float_size(), form.is_bfloat ? -45 : -70, form.is_bfloat ? 45 : 80, 8, 1),
          factors(form.narrow_size(), form.is_bfloat ? -35 : -19, form.is_bfloat ? 35 : 10, 6, 4));
    check(kernel, form, factors(form.float_size(), -60, 60, 0, 7), factors(form.narrow_size(), 0, 1, 0, 10));
  }
}

TEST_P(MixedProducts, TreatInfinitiesZerosAndNaNsAsIeeeDoes) {
  if (GetParam().device.kind() == DeviceKind::webgpu) GTEST_SKIP() << "WGSL promises no infinities or NaNs";
  constexpr float infinity = std::numeric_limits<float>::infinity();
  // A power of two has no low bits for a second term, and the last NaN has none but those.
  const std::array special = {
      infinity, -infinity, 0.0F, -0.0F, 1.0F, -0.5F, std::bit_cast<float>(0x7F800001)};
  const auto sprinkled = [&](std::size_t size, std::uint32_t seed) {
    std::vector<float> values = factors(size, -4, 4, 2, seed);
    const auto choices = random_values<std::size_t>(values.size(), 0, 1000, seed + 3);
    for (std::size_t i = 0; i < values.size(); ++i) {
      // They get rarer from group to group, so that some meet each other and some are alone in their sums.
      const std::size_t choice = choices[i] % (8 + 8 * (i / size));
      if (choice < special.size()) values[i] = special[choice];
    }
    return values;
  };
  for (const Form& form : forms) {
    const Kernel kernel = kernel_for(form);
    check(kernel, form, sprinkled(form.float_size(), 1), sprinkled(form.narrow_size(), 5));
    check(kernel, form, std::vector<float>(groups * form.float_size()),
          factors(form.narrow_size(), -4, 4, 2, 9));
  }
}

}  // namespace
}  // namespace galvan::test
