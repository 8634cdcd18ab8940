#include <gtest/gtest.h>

#include <regex>
#include <string>

#include "support/kernel_test.h"

// What the PTX must and must not hold. The tests in ../kernels check its results wherever there is a GPU.
namespace galvan::test {
namespace {

std::string ptx_of(std::string_view source, std::string_view target = "sm_90",
                   const CompileOptions& options = {}) {
  return parse(source, options).emit("k", target);
}

/// A kernel with `float* x`, `uint n`, and the thread's `lane` and `simdgroup`.
std::string kernel_with(std::string_view body) {
  return "kernel void k(device float* x, constant uint& n, uint lane [[thread_index_in_simdgroup]],"
         "              uint simdgroup [[simdgroup_index_in_threadgroup]]) {" +
         std::string(body) + "}";
}

int count(std::string_view text, std::string_view part) {
  int found = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++found;
  return found;
}

std::string tile_kernel(const std::string& stored, const std::string& multiplied) {
  return "using Stored = " + stored + "; using Tile = simdgroup_matrix<" + multiplied + R"(, 8>;
    Tile tile(device const Stored* from) {
      simdgroup_matrix<Stored, 8> stored;
      simdgroup_load(stored, from);
      Tile result;
      for (int i = 0; i < 2; ++i) result.thread_elements()[i] = stored.thread_elements()[i];
      return result;
    }
    kernel void k(device const Stored* a, device const Stored* b, device float* c) {
      simdgroup_float8x8 sums[2] = {simdgroup_float8x8(0), simdgroup_float8x8(0)};
      for (int k = 0; k < 2; ++k) {
        const Tile right = tile(b + 64 * k);
        for (int i = 0; i < 2; ++i) {
          simdgroup_multiply_accumulate(sums[i], tile(a + 64 * (2 * i + k)), right, sums[i]);
        }
      }
      for (int i = 0; i < 2; ++i) simdgroup_store(sums[i], c + 64 * i);
    })";
}

/// Multiplies two matrices in threadgroup memory, which `loads` puts into `a` and `b`.
std::string staged_kernel(const std::string& type, const std::string& loads) {
  return "using T = " + type + R"(;
    kernel void k(threadgroup T* tile, device float* c, constant uint& n, uint lane [[thread_index_in_simdgroup]]) {
      simdgroup_matrix<T, 8> a, b;
      simdgroup_float8x8 sum(0);)" +
         loads + R"(
      simdgroup_multiply_accumulate(sum, a, b, sum);
      simdgroup_store(sum, c);
    })";
}

/// A loop that passes `value` from thread to thread.
std::string staging_loop(const std::string& value) {
  return R"(
    kernel void k(device float* x, device const float* y, constant uint& n, uint t [[thread_index_in_threadgroup]]) {
      threadgroup float staged[64];
      float sum = 0;
      for (uint i = 0; i < n; i += 64) {
        staged[t] = )" +
         value + R"(;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        sum += staged[63 - t];
        threadgroup_barrier(mem_flags::mem_threadgroup);
      }
      x[t] = sum;
    })";
}

TEST(PtxTargets, RunFromVoltaOn) {
  const std::string source = R"(kernel void k(device half* h, device bfloat* b) {
                                  h[0] = fma(h[1], h[2], h[3]) / h[4];
                                  b[0] = b[1] * b[2] + bfloat(float(h[5]));
                                })";
  for (const std::string target : {"sm_70", "sm_75", "sm_80", "sm_89", "sm_90", "sm_120"}) {
    EXPECT_TRUE(contains(ptx_of(source, target), {".target " + target}));
  }
  EXPECT_TRUE(contains(ptx_of(source), {".version 7.8"}));
  for (const char* target : {"sm_61", "sm_91"}) {
    EXPECT_TRUE(fails([&] { ptx_of(source, target); }, ErrorKind::invalid_argument, {target}));
  }
}

TEST(PtxArithmetic, IsExactInSafeMode) {
  const std::string ptx = ptx_of(kernel_with("const float p = x[1] * x[2]; x[0] = sqrt(p + x[3]) / x[4];"));
  EXPECT_TRUE(contains(ptx, {"mul.rn.f32", "add.rn.f32", "sqrt.rn.f32", "div.rn.f32"}));
}

TEST(PtxArithmetic, UsesTheSpecialFunctionUnitForFastMaths) {
  EXPECT_TRUE(contains(ptx_of(kernel_with("x[0] = fast::exp2(x[1]);")), {"ex2.approx"}));
}

TEST(PtxArithmetic, RefusesBuiltinsThatNeedACLibrary) {
  EXPECT_TRUE(fails([] { ptx_of("kernel void k(device float* x) {\n *x = __builtin_sinf(*x); }"); },
                    ErrorKind::unsupported, {":2:", "__builtin_sin"}));
}

TEST(PtxArguments, ReadsScalarsAndShortListsFromTheParameters) {
  const std::string ptx = ptx_of(R"(
    struct Shape { int rank; float scale; };
    kernel void k(device float* out, constant Shape& shape, constant int* sizes) {
      for (int i = 0; i < shape.rank; ++i) out[i] = sizes[i] * shape.scale;
    })");
  EXPECT_EQ(count(ptx, "ld.global"), 0) << ptx;
  EXPECT_EQ(count(ptx, ".local"), 0) << ptx;
}

TEST(PtxArguments, KeepsBytesInMemoryIfTheirAddressEscapes) {
  const std::string ptx = ptx_of(R"(
    kernel void k(device ulong* out, constant int& n) { out[0] = ulong(&n); out[1] = n; })");
  EXPECT_EQ(count(ptx, "ld.global"), 1) << ptx;
}

TEST(PtxPositions, TakeOneAxisUnlessTheKernelNamesMore) {
  const auto source = [](const std::string& type) {
    return "kernel void k(device uint* out, uint i [[thread_index_in_threadgroup]], " + type +
           " group [[threadgroup_position_in_grid]]) { out[i] = 1; }";
  };
  EXPECT_EQ(count(ptx_of(source("uint")), "%tid."), 1);
  EXPECT_EQ(count(ptx_of(source("uint2")), "%tid."), 3);
}

TEST(PtxMemory, UsesTheReadOnlyCacheOnlyForBuffersThatAreNotWritten) {
  const std::string ptx = ptx_of(R"(
    kernel void k(device float* a, device float* b, uint i [[thread_position_in_grid]]) { b[i] += a[i]; })");
  EXPECT_EQ(count(ptx, "ld.global"), 2) << ptx;
  EXPECT_EQ(count(ptx, "ld.global.nc"), 1) << ptx;
}

TEST(PtxMemory, MergesNeighboursIfTheRowLengthAllows) {
  const std::string ptx =
      ptx_of(kernel_with("for (uint i = 0; i < 4; ++i) x[simdgroup * n + lane * 4 + i] = lane + i;"));
  EXPECT_EQ(count(ptx, "st.global.v4.b32"), 1) << ptx;
  EXPECT_EQ(count(ptx, "st.global.b32"), 4) << ptx;
}

TEST(PtxMemory, PrefetchesOnlyWhatEachGroupLoadsForItself) {
  const std::string ptx = ptx_of(R"(
    kernel void k(device float* out, device const float* own, device const float* common,
                  uint i [[thread_position_in_grid]], uint t [[thread_position_in_threadgroup]]) {
      out[i] = own[i] * common[t];
    })");
  EXPECT_EQ(count(ptx, "prefetch.global.L2"), 1) << ptx;
}

TEST(PtxMemory, PrefetchesInOnlyAFewOfManyBranches) {
  std::string source =
      "kernel void k(device float* y, device const float* x, uint i [[thread_position_in_grid]]) {";
  for (int j = 0; j < 40; ++j)
    source += "if (y[0] > " + std::to_string(j) + ") y[i] = x[i + " + std::to_string(j) + "];";
  EXPECT_EQ(count(ptx_of(source + "}"), "prefetch"), 16);
}

TEST(PtxMemory, PrefetchesFurtherAheadForThreadsThatLoadLittle) {
  const auto doubles_the_distance = [](const std::string& type) {
    const std::string ptx = ptx_of("using T = " + type + R"(;
      kernel void k(device T* out, device const T* in, uint i [[thread_position_in_grid]]) { out[i] = in[i]; })");
    // The distance is at this offset of the launch's header.
    return std::regex_search(ptx, std::regex(R"((%r\d+), \[\w*%?\w+\+48\];[^]*shl.b32\s+%r\d+, \1, 1;)"));
  };
  EXPECT_TRUE(doubles_the_distance("half4"));
  EXPECT_FALSE(doubles_the_distance("float4"));
}

TEST(PtxMemory, LoadsARoundEarlyOnlyWhatTheLoopCannotChange) {
  // Once before the loop, and once in it for the next round.
  EXPECT_EQ(count(ptx_of(staging_loop("y[i + t]")), "ld.global"), 2);
  EXPECT_EQ(count(ptx_of(staging_loop("x[i + t]")), "ld.global"), 2);
  EXPECT_EQ(count(ptx_of(staging_loop("x[i + t]; x[i + t + 65] = sum")), "ld.global"), 1);
  EXPECT_EQ(count(ptx_of(staging_loop("y[uint(sum)]")), "ld.global"), 1);
}

// NVIDIA's assembler would convert the float to an integer.
TEST(PtxMemory, StoresNoByteStraightFromAFloat) {
  for (const char* store : {"struct __attribute__((packed)) S { float f; }; ((device S*)at)->f = x[0] + 1;",
                            "*(device packed_uchar4*)at = uchar4(as_type<uchar4>(x[0] + 1).xyz, n);"}) {
    const std::string ptx =
        ptx_of(kernel_with("device char* at = (device char*)x + lane;" + std::string(store)));
    EXPECT_EQ(count(ptx, "st.global.b8"), 4) << ptx;
    EXPECT_EQ(count(ptx, ", 65535;"), 4) << ptx;
  }
}

// NVIDIA's assembler gets products of such halves wrong in a loop.
TEST(PtxArithmetic, TakesALongApartWithShifts) {
  for (const char* halves : {"uint(v >> 32) * 1000", "as_type<uint2>(v).y * 1000 / as_type<uint2>(v).x"}) {
    const std::string ptx =
        ptx_of("kernel void k(device ulong* x, device uint* y) { const ulong v = *x * 0x100000003; *y = " +
               std::string(halves) + "; }");
    EXPECT_FALSE(std::regex_search(ptx, std::regex(R"(mov\.b64\s+\{)"))) << ptx;
    EXPECT_EQ(count(ptx, "shr.u64"), 1) << ptx;
  }
}

TEST(PtxMemory, KeepsSmallArraysInRegisters) {
  const std::string ptx = ptx_of(kernel_with(R"(
    float sums[32] = {};
    for (uint round = 0; round < n; ++round) {
      for (int i = 0; i < 32; ++i) sums[i] += precise::exp(x[round + i]);
    }
    for (int i = 0; i < 32; ++i) x[i] = sums[i];)"));
  EXPECT_EQ(count(ptx, ".local"), 0);
}

TEST(PtxMasks, NeedNoBallotWhereAllLanesGoTheSameWay) {
  const std::string ptx = ptx_of(kernel_with(R"(
    float sum = 0;
    for (uint i = lane; i < n; i += 32) sum += x[i];
    if (simdgroup < n) x[lane] = simd_sum(sum);)"));
  EXPECT_EQ(count(ptx, "vote"), 0) << ptx;
  EXPECT_EQ(count(ptx, "shfl.sync.bfly"), 5) << ptx;
}

TEST(PtxMasks, ComeFromABallotWhereLanesPart) {
  const std::string ptx = ptx_of(kernel_with("if (lane < n) x[lane] = simd_sum(x[lane]);"));
  EXPECT_EQ(count(ptx, "vote.sync.ballot"), 1) << ptx;
  EXPECT_EQ(count(ptx, "activemask"), 0) << ptx;
}

TEST(PtxMasks, KeepACallBeforeABreakInItsRoundWhenAnotherLoopIsUnrolled) {
  const std::string ptx = ptx_of(kernel_with(R"(
    float sums[32] = {};
    for (int i = 0; i < 32; ++i) sums[i] = precise::exp(x[i]);
    for (uint round = 0; round < n; ++round) {
      if (x[round] > lane) {
        x[lane] = simd_sum(lane) + sums[n % 2];
        break;
      }
    })"));
  // One ballot for those who go round, and one for those who leave in this round.
  EXPECT_EQ(count(ptx, "vote.sync.ballot"), 2);
}

TEST(PtxBarriers, AreRunByLanesThatWouldSkipThem) {
  const std::string ptx = ptx_of(kernel_with(R"(
    if (lane == 0) {
      x[simdgroup] = 1;
      threadgroup_barrier(mem_flags::mem_device);
    }
    x[32 + lane] = x[n];)"));
  EXPECT_TRUE(contains(ptx, {"vote.sync.ballot", "barrier.sync"}));
}

TEST(PtxBarriers, DoNotWaitForLanesThatReturn) {
  const std::string source = kernel_with(R"(
    if (lane >= n) return;
    x[lane] = 1;
    threadgroup_barrier(mem_flags::mem_device);
    x[32 + lane] = x[n];)");
  const std::string ptx = ptx_of(source, "sm_80");
  EXPECT_EQ(count(ptx, " bra "), 1) << ptx;
  // From sm_90 on, every kernel starts with some branches.
  EXPECT_EQ(count(ptx_of(source), " bra "), count(ptx_of(kernel_with("x[lane] = 1;")), " bra ") + 1);
}

TEST(PtxMatrices, MergeFourNarrowProductsIntoOneInstruction) {
  for (const auto& [stored, multiplied, instruction] :
       {std::array<const char*, 3>{"half", "half", "m16n8k16.row.col.f32.f16.f16.f32"},
        {"bfloat", "bfloat", "m16n8k16.row.col.f32.bf16.bf16.f32"},
        {"half", "float", "m16n8k16.row.col.f32.f16.f16.f32"}}) {
    const std::string ptx = ptx_of(tile_kernel(stored, multiplied));
    EXPECT_EQ(count(ptx, "mma.sync"), 1) << ptx;
    EXPECT_TRUE(contains(ptx, {instruction}));
  }
}

TEST(PtxMatrices, KeepFloatPrecisionForFloatOperands) {
  const std::string ptx = ptx_of(tile_kernel("float", "float"));
  EXPECT_EQ(count(ptx, "mma.sync"), 0) << ptx;
  EXPECT_EQ(count(ptx, "fma.rn.f32"), 4 * 2 * 8) << ptx;
  EXPECT_EQ(count(ptx_of(tile_kernel("float", "float"), "sm_90", {.math = MathMode::fast}), "mma.sync"), 0);
}

TEST(PtxMatrices, RoundFloatOperandsToTf32IfAllowed) {
  const CompileOptions allowed{.allow_tf32 = true};
  for (const char* target : {"sm_80", "sm_90"}) {
    const std::string ptx = ptx_of(tile_kernel("float", "float"), target, allowed);
    EXPECT_EQ(count(ptx, "m16n8k8.row.col.f32.tf32.tf32.f32"), 2) << ptx;
  }
  const std::string from_tiles =
      staged_kernel("float", "simdgroup_load(a, tile); simdgroup_load(b, tile + 64);");
  EXPECT_EQ(count(ptx_of(from_tiles, "sm_90", allowed), "shfl"), 0);
  EXPECT_EQ(count(ptx_of(tile_kernel("half", "float"), "sm_90", allowed), "tf32"), 0);
  EXPECT_EQ(count(ptx_of(tile_kernel("float", "float"), "sm_75", allowed), "tf32"), 0);
}

TEST(PtxMatrices, ServeProductsOfTensors) {
  const auto ptx_for = [](const std::string& type, const std::string& is_relaxed) {
    return ptx_of(R"(#include <MetalPerformancePrimitives/MetalPerformancePrimitives.h>
                     using namespace mpp::tensor_ops;
                     kernel void k(device T* a, device T* b, device float* c) {
                       matmul2d<matmul2d_descriptor(32, 32, 16, false, false, RELAXED), execution_simdgroups<4>> op;
                       auto left = tensor(a, extents<int, 16, 32>());
                       auto right = tensor(b, extents<int, 32, 16>());
                       auto result = tensor(c, extents<int, 32, 32>());
                       op.run(left, right, result);
                     })",
                  "sm_90", {.defines = {{"T", type}, {"RELAXED", is_relaxed}}});
  };
  const std::string ptx = ptx_for("half", "false");
  EXPECT_EQ(count(ptx, "m16n8k16"), 2) << ptx;
  EXPECT_EQ(count(ptx, "fma") + count(ptx, ".local") + count(ptx, "shfl"), 0) << ptx;
  EXPECT_EQ(count(ptx_for("float", "false"), "mma.sync"), 0);
  EXPECT_EQ(count(ptx_for("float", "true"), "m16n8k8.row.col.f32.tf32"), 4);
}

TEST(PtxMatrices, ReadAlignedTilesInTheTensorCoresLayout) {
  for (const char* type : {"half", "bfloat"}) {
    const std::string ptx = ptx_of(
        staged_kernel(type, "simdgroup_load(a, tile + 8 * n, 24); simdgroup_load(b, tile, 16, 0, true);"));
    EXPECT_EQ(count(ptx, "ldmatrix.sync.aligned.m8n8.x1.shared"), 2) << ptx;
    EXPECT_EQ(count(ptx, "ld.shared") + count(ptx, "movmatrix"), 0) << ptx;
  }
}

TEST(PtxMatrices, RecogniseATileThatIsLoadedElementByElement) {
  const std::string ptx = ptx_of(staged_kernel("half", R"(
    const short row = (lane / 4 & 4) + lane / 2 % 4, column = (lane / 4 & 2) * 2 + lane % 2 * 2;
    for (short i = 0; i < 2; ++i) b.thread_elements()[i] = tile[row * 40 + column + i];
    a = simdgroup_half8x8(2);)"));
  EXPECT_EQ(count(ptx, "ldmatrix.sync.aligned.m8n8.x1.trans"), 1) << ptx;
}

TEST(PtxMatrices, LoadPlainlyWhatIsNotAlignedOrMayHaveChanged) {
  for (const std::string load : {"simdgroup_load(a, tile + 4);", "simdgroup_load(a, tile + n);",
                                 "simdgroup_load(a, tile, 12);", "simdgroup_load(a, tile); tile[n] = 1;"}) {
    EXPECT_EQ(count(ptx_of(staged_kernel("half", load + "b = a;")), "ldmatrix"), 0) << load;
  }
}

TEST(PtxMatrices, ReadFloatTilesWithNoShuffle) {
  const std::string ptx =
      ptx_of(staged_kernel("float", "simdgroup_load(a, tile); simdgroup_load(b, tile + 64);"));
  EXPECT_EQ(count(ptx, "shfl"), 0) << ptx;
  EXPECT_EQ(count(ptx, "ld.shared.v4"), 2) << ptx;
}

TEST(PtxMatrices, NeedNoTensorCores) {
  EXPECT_EQ(count(ptx_of(tile_kernel("bfloat", "bfloat"), "sm_70"), "mma.sync"), 0);
}

}  // namespace
}  // namespace galvan::test
