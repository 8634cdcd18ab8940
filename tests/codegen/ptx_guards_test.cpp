#include <gtest/gtest.h>

#include <regex>
#include <string>

#include "support/kernel_test.h"

// What it costs to stop stray writes. ../runtime/cuda_stray_writes_test.cpp shows on a GPU that they are
// stopped.
namespace galvan::test {
namespace {

std::string ptx_of(const std::string& body) {
  return parse(
             "kernel void k(device float* y, device const float* x, device const uint* at, device "
             "atomic_uint* flag,"
             "              uint i [[thread_position_in_grid]]) {" +
             body + "}")
      .emit("k", "sm_90");
}

std::ptrdiff_t count(const std::string& code, const char* pattern) {
  const std::regex wanted(pattern);
  return std::distance(std::sregex_iterator(code.begin(), code.end(), wanted), {});
}

std::ptrdiff_t checks(const std::string& body) {
  return count(ptx_of(body), R"(@%p\d+ exit)");
}

TEST(PtxGuards, ComeBeforeTheLoadsWhereTheyCan) {
  const std::string code = ptx_of("y[i] += x[i];");
  EXPECT_LT(code.find(" exit"), code.find("ld.global"));
}

TEST(PtxGuards, TakeOneCheckForTheWritesOfABlock) {
  EXPECT_EQ(checks("y[i] = 1;"), 1);
  EXPECT_EQ(checks("y[i] = x[i];\n y[3 * i] = x[2 * i];\n y[i * i] = 2;"), 1);
  EXPECT_EQ(checks("y[i] = 1;\n y[at[i]] = 2;"), 2);
}

TEST(PtxGuards, LeaveRoomForAllParametersThatMetalAllows) {
  std::string parameters;
  for (int i = 0; i < 128; ++i) parameters += "texture2d<float> t" + std::to_string(i) + ", ";
  for (int i = 0; i < 16; ++i) parameters += "sampler s" + std::to_string(i) + ", ";
  for (int i = 0; i < 31; ++i)
    parameters += "device int* b" + std::to_string(i) + ", threadgroup int* g" + std::to_string(i) + ", ";
  const std::string code =
      parse("kernel void k(" + parameters + "uint i [[thread_position_in_grid]]) { b0[i] = 1; }")
          .emit("k", "sm_90");
  std::smatch size;
  ASSERT_TRUE(std::regex_search(code, size, std::regex(R"(k_param_0\[(\d+)\])")));
  EXPECT_LE(std::stoi(size[1]), 4096);
}

TEST(PtxGuards, LeaveWideStoresWhole) {
  EXPECT_EQ(count(ptx_of("for (uint j = 0; j < 4; ++j) y[4 * i + j] = i + j;"), R"(st\.global\.v4)"), 1);
}

TEST(PtxGuards, AreLeftOutWhereAnIndexCannotStray) {
  const auto with_index = [](const std::string& index) {
    return checks("threadgroup float t[256]; t[" + index +
                  "] = 1; threadgroup_barrier(mem_flags::mem_threadgroup); y[uint(t[i])] = 1;");
  };
  EXPECT_EQ(with_index("at[i] % 256"), 1);
  EXPECT_EQ(with_index("at[i] % 257"), 2);
}

TEST(PtxGuards, MakeOnlyLoopsThatWaitLookAtTheReport) {
  const auto looks = [](const std::string& loop) { return count(ptx_of(loop + "y[i] = 1;"), "ld.volatile"); };
  EXPECT_EQ(looks("while (atomic_load_explicit(flag, memory_order_relaxed) != i) {}"), 1);
  EXPECT_EQ(
      looks("for (uint j = i; j != 0; j /= 2) atomic_fetch_add_explicit(flag, j, memory_order_relaxed);"), 0);
}

}  // namespace
}  // namespace galvan::test
