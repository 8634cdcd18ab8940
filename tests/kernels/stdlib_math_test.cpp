// The bounds are those of the specification's tables 8.1 to 8.3; the references are the host's double
// functions.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "kernels/denormals.h"
#include "kernels/stdlib_expressions.h"

namespace galvan::test {
namespace {

GALVAN_KERNEL_SUITE(StdlibMath);

constexpr double pi = std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double correctly_rounded = 0.5;

struct Arguments {
  double x;
  double y;
  double z;
};

struct Function {
  std::string expression;
  double (*reference)(Arguments);
  /// For float. For half, any bound above 1 is 1.
  double ulps;
};

struct Format {
  int mantissa_bits;
  int min_exponent;
  double overflow;
};

constexpr Format single_format = {23, -126, 0x1p128};
constexpr Format half_format = {10, -14, 0x1p16};

double ulp_of(double value, Format format) {
  return std::ldexp(1.0, std::max(std::ilogb(value), format.min_exponent) - format.mantissa_bits);
}

double ulp_error(double actual, double expected, Format format) {
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) == std::isnan(expected) ? 0 : infinity;
  if (expected == 0) return actual == 0 ? 0 : infinity;
  const auto finite = [&](double value) { return std::clamp(value, -format.overflow, format.overflow); };
  return std::abs(finite(actual) - finite(expected)) / ulp_of(finite(expected), format);
}

double sinpi(double x) {
  const double turn = std::remainder(x, 2.0);
  const double folded = std::abs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn;
  return folded == 0 ? std::copysign(0.0, x) : std::sin(folded * pi);
}

double cospi(double x) {
  return std::sin((0.5 - std::abs(std::remainder(x, 2.0))) * pi);
}

double median(double x, double y, double z) {
  return std::max(std::min(x, y), std::min(std::max(x, y), z));
}

int exponent_of(double x) {
  return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1;
}

int power_from(double y) {
  return std::abs(y) < 400 ? static_cast<int>(y) : 0;
}

#define LIKE_HOST(name, ulps) {#name "(x)", [](Arguments a) { return std::name(a.x); }, ulps}
#define LIKE_HOST_2(name, ulps) {#name "(x, y)", [](Arguments a) { return std::name(a.x, a.y); }, ulps}

const std::vector<Function>& approximated() {
  static const std::vector<Function> functions = {
      LIKE_HOST(acos, 4),
      LIKE_HOST(acosh, 4),
      LIKE_HOST(asin, 4),
      LIKE_HOST(asinh, 4),
      LIKE_HOST(atan, 5),
      LIKE_HOST_2(atan2, 6),
      LIKE_HOST(atanh, 5),
      LIKE_HOST(cos, 4),
      LIKE_HOST(cosh, 4),
      LIKE_HOST(exp, 4),
      LIKE_HOST(exp2, 4),
      LIKE_HOST(log, 4),
      LIKE_HOST(log2, 4),
      LIKE_HOST(log10, 4),
      LIKE_HOST_2(pow, 16),
      LIKE_HOST(sin, 4),
      LIKE_HOST(sinh, 4),
      LIKE_HOST(tan, 6),
      LIKE_HOST(tanh, 5),
      {"exp10(x)", [](Arguments a) { return std::pow(10.0, a.x); }, 4},
      {"powr(x, y)", [](Arguments a) { return std::exp2(a.y * std::log2(a.x)); }, 16},
      {"sinpi(x)", [](Arguments a) { return sinpi(a.x); }, 4},
      {"cospi(x)", [](Arguments a) { return cospi(a.x); }, 4},
      {"tanpi(x)", [](Arguments a) { return sinpi(a.x) / cospi(a.x); }, 6},
      {"sincos(x, second)", [](Arguments a) { return std::sin(a.x); }, 4},
      {"sincos(x, second) ? second : second", [](Arguments a) { return std::cos(a.x); }, 4},
      {"rsqrt(x)", [](Arguments a) { return 1 / std::sqrt(a.x); }, correctly_rounded},
  };
  return functions;
}

const std::vector<Function>& exact() {
  static const std::vector<Function> functions = {
      LIKE_HOST(ceil, 0),
      LIKE_HOST_2(copysign, 0),
      LIKE_HOST(fabs, 0),
      LIKE_HOST_2(fdim, correctly_rounded),
      LIKE_HOST(floor, 0),
      LIKE_HOST_2(fmax, 0),
      LIKE_HOST_2(fmin, 0),
      LIKE_HOST_2(fmod, 0),
      LIKE_HOST(rint, 0),
      LIKE_HOST(round, 0),
      LIKE_HOST(sqrt, correctly_rounded),
      LIKE_HOST(trunc, 0),
      {"divide(x, y)", [](Arguments a) { return a.x / a.y; }, correctly_rounded},
      {"fma(x, y, z)", [](Arguments a) { return std::fma(a.x, a.y, a.z); }, correctly_rounded},
      {"max3(x, y, z)", [](Arguments a) { return std::fmax(a.x, std::fmax(a.y, a.z)); }, 0},
      {"fmin3(x, y, z)", [](Arguments a) { return std::fmin(a.x, std::fmin(a.y, a.z)); }, 0},
      {"isunordered(x, y) || isnan(z) ? 0 : fmedian3(x, y, z)",
       [](Arguments a) { return std::isunordered(a.x, a.y) || std::isnan(a.z) ? 0 : median(a.x, a.y, a.z); },
       0},
      {"fract(x)", [](Arguments a) { return a.x - std::floor(a.x); }, 1},
      {"fract(x) >= 1", [](Arguments) { return 0.0; }, 0},
      {"frexp(x, exponent)", [](Arguments a) { return std::ldexp(a.x, -exponent_of(a.x)); }, 0},
      {"(frexp(x, exponent), exponent)", [](Arguments a) -> double { return exponent_of(a.x); }, 0},
      {"x != 0 && isfinite(x) ? ilogb(x) + 1 : 0", [](Arguments a) -> double { return exponent_of(a.x); }, 0},
      {"ldexp(x, abs(y) < 400 ? int(y) : 0)", [](Arguments a) { return std::ldexp(a.x, power_from(a.y)); },
       correctly_rounded},
      {"modf(x, second)", [](Arguments a) { return std::modf(a.x, &a.y); }, 0},
      {"(modf(x, second), second)", [](Arguments a) { return std::trunc(a.x); }, 0},
  };
  return functions;
}

/// Edge cases in all pairs, then random bit patterns and numbers of everyday size.
template <typename T, typename Bits>
Operands<T> operands_of(const char* type) {
  constexpr auto inf = static_cast<float>(infinity);
  // The last three are where the exponentials leave the range, and the float nearest a multiple of pi / 2.
  const std::vector<float> edges = {
      0.0f, -0.0f, 0.5f,   -0.5f, 1.0f,    -1.0f,   2.0f,        -2.5f,     3.0f,       -3.0f,         inf,
      -inf, NAN,   1e-40f, 6e-8f, 3.4e38f, 65504.f, 0.49999997f, 88.72283f, -87.33654f, 0x1.f37c8ap95f};
  Operands<T> operands{.type = type};
  for (const float x : edges) {
    for (const float y : edges) operands.add(x, y, -y);
  }
  std::mt19937 random(1);
  const auto any = [&] {
    const float value = std::bit_cast<T>(static_cast<Bits>(random()));
    // Metal has no signalling NaNs.
    return std::isnan(value) ? NAN : value;
  };
  const auto within = [&](float limit) { return limit * (static_cast<float>(random()) * 0x1p-31f - 1); };
  for (int i = 0; i < 400; ++i) {
    for (const float limit : {0.0f, 1.0f, 8.0f, 130.0f}) {
      const auto next = [&] { return limit == 0 ? any() : within(limit); };
      const float x = next();
      const float y = next();
      operands.add(x, y, next());
    }
    const float base = 1 + within(0.5f);
    operands.add(base, std::round(within(200)), 0.0f);
  }
  return operands;
}

float flushed(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0f, x) : x;
}

Operands<float> floats_for(const Executor& executor) {
  auto operands = operands_of<float, std::uint32_t>("float");
  if (!may_flush_denormals(executor)) return operands;
  for (auto* list : {&operands.x, &operands.y, &operands.z})
    std::ranges::transform(*list, list->begin(), flushed);
  return operands;
}

template <typename T>
void expect_accurate(const std::vector<Function>& functions, const Operands<T>& operands,
                     const std::vector<std::vector<T>>& results, Format format, bool any_may_flush = false) {
  for (std::size_t row = 0; row < functions.size(); ++row) {
    const Function& function = functions[row];
    const double bound = sizeof(T) == 2 ? std::min(function.ulps, 1.0) : function.ulps;
    for (std::size_t i = 0; i < operands.x.size(); ++i) {
      const Arguments arguments = {operands.x[i], operands.y[i], operands.z[i]};
      const double actual = results[row][i];
      const double expected = function.reference(arguments);
      const bool may_flush =
          (any_may_flush || function.ulps > 1) && actual == 0 && std::abs(expected) < 0x1p-126;
      if (may_flush || ulp_error(actual, expected, format) <= bound) continue;
      ADD_FAILURE() << function.expression << " with x = " << arguments.x << ", y = " << arguments.y
                    << ", z = " << arguments.z << " is " << actual << ", not " << expected << ": "
                    << ulp_error(actual, expected, format) << " ulp";
      break;
    }
  }
}

TEST_P(StdlibMath, FloatFunctionsMeetTheTable) {
  const auto operands = floats_for(GetParam());
  for (const auto& functions : {approximated(), exact()}) {
    expect_accurate(functions, operands, evaluate(GetParam(), functions, operands), single_format,
                    may_flush_denormals(GetParam()));
  }
}

TEST_P(StdlibMath, HalfFunctionsMeetTheTable) {
  const auto operands = operands_of<Half, std::uint16_t>("half");
  for (const auto& functions : {approximated(), exact()}) {
    expect_accurate(functions, operands, evaluate(GetParam(), functions, operands), half_format);
  }
}

TEST_P(StdlibMath, PreciseFunctionsInFastModeGiveTheBitsOfTheCpuInSafeMode) {
  const auto operands = floats_for(GetParam());
  std::vector<Function> functions = approximated();
  const auto expected = evaluate(Executor{}, functions, operands);
  for (Function& function : functions) function.expression.insert(0, "precise::");
  const auto actual = evaluate(GetParam(), functions, operands, MathMode::fast);
  for (std::size_t row = 0; row < functions.size(); ++row) {
    EXPECT_TRUE(
        all_close(actual[row], expected[row], {.absolute = may_flush_denormals(GetParam()) ? 0x1p-126 : 0}))
        << functions[row].expression;
  }
}

struct FastFunction {
  std::string expression;
  double (*reference)(double);
  double low;
  double high;
  /// The error allowed is the sum of the two.
  double ulps;
  double absolute = 0;
};

TEST_P(StdlibMath, FastFunctionsMeetTheTable) {
  // Where the table gives a formula, the bound is what follows from those of its parts on that range.
  const std::vector<FastFunction> functions = {
      {"exp(x)", std::exp, -0.5, 0.5, 3},
      {"exp(x)", std::exp, -80, -70, 143},
      {"exp2(x)", std::exp2, 1, 120, 5},
      {"exp10(x)", [](double x) { return std::pow(10.0, x); }, -2, 2, 24},
      {"log(x)", std::log, 0.5, 2, 0, 0x1p-21},
      {"log(x)", std::log, 2, 1000, 3},
      {"log2(x)", std::log2, 0.5, 2, 0, 0x1p-22},
      {"log2(x)", std::log2, 1e-9, 0.5, 2},
      {"log10(x)", std::log10, 2, 1000, 6},
      {"pow(x, 3.0f)", [](double x) { return x * x * x; }, -4, -2, 32},
      {"powr(2.0f, x)", std::exp2, -4, 4, 16},
      {"rsqrt(x)", [](double x) { return 1 / std::sqrt(x); }, 1e-3, 1e3, 2},
      {"divide(3.0f, x)", [](double x) { return 3 / x; }, 1e-3, 1e3, 2.5},
      {"sin(x)", std::sin, -pi, pi, 0, 0x1p-13},
      {"cos(x)", std::cos, -pi, pi, 0, 0x1p-13},
      {"sincos(x, second)", std::sin, -1e6, 1e6, 0, 0x1p-13},
      {"tan(x)", std::tan, -1, 1, 0, 0x1p-10},
      {"sinh(x)", std::sinh, -4, 4, 16, 0x1p-21},
      {"cosh(x)", std::cosh, -4, 4, 16},
      {"tanh(x)", std::tanh, -44.3, 44.3, 0, 0x1p-20},
      {"asinh(x)", std::asinh, -100, 100, 4, 0x1p-20},
      {"acosh(x)", std::acosh, 1.5, 100, 4, 0x1p-20},
      {"atanh(x)", std::atanh, -0.9, 0.9, 4, 0x1p-20},
  };
  constexpr std::size_t points = 64;
  Operands<float> operands{.type = "float"};
  for (const FastFunction& function : functions) {
    for (std::size_t i = 0; i < points; ++i) {
      const double x = std::lerp(function.low, function.high, static_cast<double>(i) / (points - 1));
      operands.add(static_cast<float>(x), 0, 0);
    }
  }
  const auto results = evaluate(GetParam(), functions, operands, MathMode::fast);
  for (std::size_t i = 0; i < operands.x.size(); ++i) {
    const FastFunction& function = functions[i / points];
    const double expected = function.reference(operands.x[i]);
    ASSERT_NEAR(results[i / points][i], expected,
                function.ulps * ulp_of(expected, single_format) + function.absolute)
        << function.expression << " with x = " << operands.x[i];
  }
}

TEST_P(StdlibMath, EdgeCasesHold) {
  const std::vector<std::string> facts = {
      "isnan(fast::tanh(z)) && fast::tanh(-z) == -1 && tanh(z) == 1",
      "exp(x) == 1",
      "cos(x) == 1",
      "log(y) == 0",
      "exp2(3 * y) == 8",
      "log10(z) == 2",
      "pow(10 * y, 2) == z",
      "exp(-z) == 0 && fast::exp(-INFINITY * y) == 0 && fast::log(x) == -INFINITY",
      "signbit(sin(-x))",
      "signbit(tan(-x))",
      "signbit(tanh(-x))",
      "signbit(asinh(-x))",
      "signbit(atan(-x))",
      "signbit(round(-y / 4))",
      "signbit(fmod(-z, y))",
      "signbit(pow(-x, 3))",
      "signbit(sinpi(-y))",
      "ilogb(x) == FP_ILOGB0 && ilogb(x / x) == FP_ILOGBNAN && ilogb(y / x) == INT_MAX",
      "ldexp(y, INT_MAX) == INFINITY && ldexp(y, INT_MIN) == 0",
      "nextafter(y, z) == 1 + 0x1p-23f",
      "nextafter(-y, z) == 0x1p-24f - 1",
      "nextafter(y, y) == 1",
      "as_type<uint>(nextafter(x, -y)) == 0x80000001",
      "signbit(nextafter(x, -x))",
      "isnan(nextafter(y, NAN))",
      "nextafter(y / x, x) == MAXFLOAT && nextafter(half(y), half(z)) == 1 + 0x1p-10f",
      "fmedian3(NAN, y, NAN) == 1 && fmedian3(y, NAN, NAN) == 1 && fmedian3(NAN, NAN, y) == 1",
      // 2049 and 2051 are ties that the addend breaks. Rounding to float first would lose it.
      "fma(half(y * 683), half(3), half(0x1p-24f)) == 2050",
      "fma(half(y * 7), half(293), half(-0x1p-24f)) == 2050",
      "M_PI_F == 0x1.921fb6p1f",
      "M_E_H == 0x1.5cp1f",
      "M_SQRT2_BF == 0x1.6ap0f",
      "MAXHALF == 65504",
  };
  expect_true(GetParam(), facts);
}

}  // namespace
}  // namespace galvan::test
