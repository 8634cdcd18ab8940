#include <gtest/gtest.h>

#include <string>

#include "support/kernel_test.h"

// What the WGSL must and must not hold. The tests in ../kernels check its results, and ../webgpu its
// validity.
namespace galvan::test {
namespace {

/// The body starts on line 2.
std::string wgsl_of(std::string_view parameters, std::string_view body, std::string_view target = "wgsl") {
  const std::string source = "kernel void k(" + std::string(parameters) +
                             ", uint t [[thread_index_in_threadgroup]]) {\n" + std::string(body) + "\n}";
  return parse(source).emit("k", target);
}

bool lacks(const std::string& code, std::string_view part) {
  return code.find(part) == std::string::npos;
}

TEST(WgslMemory, OnlyNarrowStoresAndAtomicsMakeABufferAtomic) {
  EXPECT_TRUE(
      contains(wgsl_of("device const uchar* a, device float* b, device half* c, device atomic_uint* d",
                       "c[t] = b[t] = a[t]; atomic_fetch_add_explicit(d, 1, memory_order_relaxed);"),
               {"var<storage, read> b0_a: array<u32>", "var<storage, read_write> b1_b: array<u32>",
                "b2_c: array<atomic<u32>>", "b3_d: array<atomic<u32>>"}));
}

TEST(WgslMemory, AlignedNeighboursAreOneWideAccess) {
  EXPECT_TRUE(contains(wgsl_of("device const float4* a, device half* b",
                               "for (int i = 0; i < 4; ++i) b[4 * t + i] = a[t][i];"),
                       {"b0_a: array<vec4u>", "b1_b: array<vec2u>"}));
}

TEST(WgslMemory, AThinLoadBeforeABarrierIsAlsoMadeForALaterGroup) {
  const auto prefetches = [](std::string_view type, const std::string& index,
                             std::string_view target = "wgsl-subgroups") {
    const std::string parameters =
        "device const " + std::string(type) +
        "* a, device float* b, device const uint* rows, uint g [[threadgroup_position_in_grid]]";
    const std::string body =
        "auto x = a[" + index + "]; threadgroup_barrier(mem_flags::mem_none); b[t] = dot(x, x);";
    return !lacks(wgsl_of(parameters, body, target), "prefetched");
  };
  EXPECT_TRUE(prefetches("half4", "g * 64 + t"));
  EXPECT_FALSE(prefetches("half4", "g * 64 + t", "wgsl"));
  EXPECT_FALSE(prefetches("float4", "g * 64 + t"));
  EXPECT_FALSE(prefetches("half4", "t"));
  EXPECT_FALSE(prefetches("half4", "rows[g] + t"));
}

TEST(WgslMemory, NoStoreWritesPartOfAVector) {
  EXPECT_TRUE(
      contains(wgsl_of("device float4* a", "a[t] = a[t + 64]; a[t + 128].y = 1;"), {"b0_a: array<u32>"}));
}

TEST(WgslMemory, ABufferThatIsNotUsedIsNotDeclared) {
  EXPECT_TRUE(lacks(wgsl_of("device int* spare, device int* out", "out[t] = 1;"), "@binding(1)"));
}

TEST(WgslBarriers, OrderBuffersOnlyIfAccessesLieOnBothSides) {
  const std::string exchange =
      "threadgroup uint s[64]; s[t] = t; threadgroup_barrier(mem_flags::mem_none); out[t] += s[t ^ 1];";
  EXPECT_TRUE(lacks(wgsl_of("device uint* out", exchange), "storageBarrier"));
  EXPECT_TRUE(contains(wgsl_of("device uint* out", "out[t ^ 2] = t;" + exchange), {"storageBarrier"}));
}

TEST(WgslBarriers, OnlyALoopThatThreadsMayLeaveApartTakesAVote) {
  const auto loop_until = [](const std::string& end) {
    return wgsl_of("device uint* out, constant uint& n",
                   "for (uint i = 0; i < " + end +
                       "; ++i) { out[t] += out[i]; threadgroup_barrier(mem_flags::mem_device); }");
  };
  EXPECT_TRUE(lacks(loop_until("n"), "workgroupUniformLoad"));
  EXPECT_TRUE(contains(loop_until("n + t"), {"workgroupUniformLoad"}));
}

TEST(WgslBarriers, MayDependOnWhatAllThreadsReadFromSharedMemory) {
  EXPECT_TRUE(contains(
      wgsl_of("device int* x",
              "for (int i = 0; i < x[0]; ++i) { x[t + 1] += i; threadgroup_barrier(mem_flags::mem_device); } "
              "x[t + 99] = x[1]; threadgroup_barrier(mem_flags::mem_device); x[t] = x[100];"),
      {"workgroupUniformLoad"}));
}

TEST(WgslSimdgroups, AreSubgroupsOnlyWhereAskedFor) {
  const char* const body = "if (t < 32) x[t] = simd_sum(x[t]);";
  EXPECT_TRUE(lacks(wgsl_of("device float* x", body), "subgroup"));
  const std::string native = wgsl_of("device float* x", body, "wgsl-subgroups");
  EXPECT_TRUE(contains(native, {"subgroupShuffle"}));
  EXPECT_TRUE(lacks(native, "workgroupBarrier"));
}

TEST(WgslRefusals, NameTheFeatureAndTheLine) {
  struct Case {
    const char* parameters;
    const char* body;
    const char* feature;
  };
  const Case cases[] = {
      {"device const ulong* x", "*(device int*)x[t] = 1;", "a pointer made from an integer"},
      {"device ulong* x", "**(device int* device*)x = 1;", "a pointer stored in memory"},
      {"device atomic_ulong* x", "atomic_max_explicit(x, t, memory_order_relaxed);", "a 64-bit atomic"},
      {"device atomic_int* x, device int* y", "if (atomic_load(x)) y[t] += 1;", "memory_order_relaxed"},
      {"device int* x", "int a[20000]; a[x[0]] = 1; x[t] = a[t];", "private arrays"},
      {"device int* x",
       "if (t < 32) { x[t] = 1; threadgroup_barrier(mem_flags::mem_device); x[t + 64] = x[32]; } "
       "else for (int i = 0; i < x[99]; ++i) { threadgroup_barrier(mem_flags::mem_device); x[t + 64] *= 3; }",
       "a barrier that some simdgroups may miss"},
  };
  for (const Case& refused : cases) {
    EXPECT_TRUE(fails([&] { wgsl_of(refused.parameters, refused.body); }, ErrorKind::unsupported,
                      {"test.metal:2:", refused.feature, "WebGPU"}));
  }
}

}  // namespace
}  // namespace galvan::test
