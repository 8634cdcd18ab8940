#include <gtest/gtest.h>

#include <string>

#include "support/kernel_test.h"

// What the assembly for AMD's GPUs must and must not hold. The tests in ../kernels check its results wherever
// there is such a GPU.
namespace galvan::test {
namespace {

/// For a kernel with `float* x`, `uint n`, and the thread's `lane` and `simdgroup`.
std::string assembly_of(std::string_view body, std::string_view target = "gfx942") {
  return parse(R"(
    kernel void k(device float* x, constant uint& n, uint lane [[thread_index_in_simdgroup]],
                  uint simdgroup [[simdgroup_index_in_threadgroup]]) {
      const auto barrier = [] { threadgroup_barrier(mem_flags::mem_device); };)" +
               std::string(body) + "}")
      .emit("k", target);
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

bool has_one_barrier(std::string_view assembly) {
  return has(assembly, "s_barrier") && assembly.find("s_barrier") == assembly.rfind("s_barrier");
}

TEST(AmdTargets, HaveTheirOwnWidth) {
  for (const char* target : {"gfx900", "gfx90a", "gfx942", "gfx950"}) {
    EXPECT_TRUE(contains(assembly_of("*x = 1;", target), {target, ".wavefront_size: 64"}));
  }
  for (const char* target : {"gfx1030", "gfx1100", "gfx1151", "gfx1201"}) {
    EXPECT_TRUE(contains(assembly_of("*x = 1;", target), {target, ".wavefront_size: 32"}));
  }
  for (const char* target : {"gfx803", "gfx", "gfx9999", "gfx11-generic"}) {
    EXPECT_TRUE(fails([&] { assembly_of("*x = 1;", target); }, ErrorKind::invalid_argument, {target}));
  }
}

TEST(AmdArithmetic, KeepsDenormalsAndRoundsDivisionsInSafeMode) {
  EXPECT_TRUE(
      contains(assembly_of("x[lane] /= x[n];"), {"v_div_fixup_f32", ".amdhsa_float_denorm_mode_32 3"}));
}

TEST(AmdArithmetic, RoundsAProductToFloatBeforeItBecomesAHalf) {
  const std::string assembly = assembly_of("((device half*)x)[lane] = half(x[lane] * x[n]);");
  EXPECT_TRUE(contains(assembly, {"v_mul_f32", "v_cvt_f16_f32"}));
}

TEST(AmdArithmetic, UsesTheSpecialFunctionUnitOnlyForFastMaths) {
  EXPECT_TRUE(has(assembly_of("x[lane] = fast::sin(x[lane]);"), "v_sin_f32"));
  EXPECT_FALSE(has(assembly_of("x[lane] = sin(x[lane]);"), "v_sin_f32"));
}

TEST(AmdArithmetic, RefusesBuiltinsThatNeedACLibrary) {
  EXPECT_TRUE(fails([] { assembly_of("*x = __builtin_sinf(*x);"); }, ErrorKind::unsupported,
                    {"__builtin_sin on ROCm"}));
}

TEST(AmdBarriers, BecomeOneWhereTheHalvesOfAWaveMayPart) {
  constexpr const char* body = R"(
    if (simdgroup == 0) { x[lane] = 1; barrier(); x[n] = x[32]; }
    barrier();
    x[64 + lane] = x[n + 1];)";
  EXPECT_TRUE(has_one_barrier(assembly_of(body, "gfx942")));
  EXPECT_FALSE(has_one_barrier(assembly_of(body, "gfx1100")));
}

TEST(AmdBarriers, StayInPlaceAfterAnEarlyReturnAndInAUniformLoop) {
  EXPECT_FALSE(has_one_barrier(assembly_of(R"(
    if (simdgroup * 32 + lane >= n) return;
    for (uint i = 0; i < n; ++i) { x[lane] = i; barrier(); x[lane + 32] = x[i]; barrier(); })")));
}

}  // namespace
}  // namespace galvan::test
