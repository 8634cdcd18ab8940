#include <array>

#include "device_test.h"

namespace galvan::test {
namespace {

using Floats = std::vector<float>;
using Uints = std::vector<std::uint32_t>;

constexpr std::string_view mixed_source = R"(
  struct Pair { uint a; uint b; };
  kernel void mixed(device uint4* out [[buffer(3)]], constant uchar& small [[buffer(0)]],
                    constant Pair& pair [[buffer(1)]], threadgroup uint* scratch [[threadgroup(0)]],
                    uint i [[thread_index_in_threadgroup]]) {
    threadgroup uint own[256];
    own[i % 256] = small;
    scratch[i] = pair.a;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[0] = uint4(own[0], scratch[0], pair.b, 0);
  })";

class LaunchTest : public DeviceTest {
 protected:
  testing::AssertionResult is_rejected(const std::vector<Argument>& arguments,
                                       std::initializer_list<std::string_view> message, Size threads = 1,
                                       Size group = 1) const {
    const auto result = fails([&] { queue.dispatch_threads(mixed, arguments, threads, group); },
                              ErrorKind::invalid_dispatch, message);
    EXPECT_EQ(out.read<std::uint32_t>(), Uints(8)) << "the kernel ran";
    return result;
  }

  const Pipeline mixed = pipeline(mixed_source);
  const Buffer out{device(), 32};
  const Argument pair = Argument::of(std::array{8U, 9U});
  const ThreadgroupMemory scratch{4};
};

INSTANTIATE_TEST_SUITE_P(, LaunchTest, testing::ValuesIn(device_executors()),
                         testing::PrintToStringParamName());

TEST_P(LaunchTest, BindsByPosition) {
  queue.dispatch_threads(mixed, {out.slice(16), 7, pair, scratch}, 1, 1);
  EXPECT_EQ(out.read<std::uint32_t>(), (Uints{0, 0, 0, 0, 7, 8, 9, 0}));
}

TEST_P(LaunchTest, BindsByNameAndByIndex) {
  queue.dispatch_threads(mixed,
                         {Argument(scratch).at(0), Argument(7).at(0), Argument(pair).named("pair"),
                          Argument(out).at(3), Argument(out).at(2)},
                         1, 1);
  EXPECT_EQ(out.slice(0, 12).read<std::uint32_t>(), (Uints{7, 8, 9}));
}

TEST_P(LaunchTest, RejectsArgumentsThatDoNotMatchTheParameters) {
  EXPECT_TRUE(
      is_rejected({out, 7}, {"cannot launch 'mixed'", "parameter 'pair' (buffer 1) has no argument"}));
  EXPECT_TRUE(is_rejected({out, 7, pair}, {"parameter 'scratch' (threadgroup 0) has no argument"}));
  EXPECT_TRUE(is_rejected({out, 7, pair, scratch, 1}, {"argument 4 is one too many", "4 parameters"}));
  EXPECT_TRUE(is_rejected({out, Argument(out).at(3)}, {"'out'", "given twice"}));
  EXPECT_TRUE(is_rejected({Argument(out).named("uot")}, {"no parameter 'uot'", "out, small, pair, scratch"}));
  EXPECT_TRUE(is_rejected({out, 7, pair, out}, {"'scratch'", "takes ThreadgroupMemory"}));
  EXPECT_TRUE(is_rejected({scratch}, {"'out'", "takes data"}));
}

TEST_P(LaunchTest, RejectsDataThatDoesNotSuitItsParameter) {
  EXPECT_TRUE(
      is_rejected({out.slice(4), 7, pair, scratch}, {"'out'", "misaligned offset 4", "multiple of 16"}));
  EXPECT_TRUE(is_rejected({out, 256, pair, scratch}, {"'small'", "256 does not fit uint8"}));
  EXPECT_TRUE(is_rejected({out, 7, 8, scratch}, {"'pair'", "got a number", "Pair"}));
  EXPECT_TRUE(is_rejected({out, 7, Argument::of(8), scratch}, {"'pair'", "got 4 bytes", "takes 8"}));
  EXPECT_TRUE(is_rejected({out, 7, out.slice(28), scratch}, {"'pair'", "got 4 bytes", "takes 8"}));
  EXPECT_TRUE(
      is_rejected({out, 7, Argument::of(std::array<char, 4097>{}), scratch}, {"'pair'", "4097", "4096"}));
}

TEST_P(LaunchTest, ThreadgroupMemoryHasALimit) {
  ASSERT_EQ(mixed.static_threadgroup_memory_bytes(), 1024U);
  EXPECT_TRUE(is_rejected({out, 7, pair, ThreadgroupMemory{31745}},
                          {"'scratch'", "31745 bytes", "on top of 1024", "limit is 32768"}));
  EXPECT_TRUE(is_rejected({out, 7, pair, ThreadgroupMemory{SIZE_MAX}}, {"'scratch'", "limit is 32768"}));
  queue.dispatch_threads(mixed, {out, 7, pair, ThreadgroupMemory{31744}}, 1, 1);
  EXPECT_EQ(out.read<std::uint32_t>()[1], 8U);
}

TEST_P(LaunchTest, RejectsSizesBeyondTheLimits) {
  const std::vector<Argument> arguments = {out, 7, pair, scratch};
  constexpr std::uint64_t big = std::uint64_t{1} << 32;
  EXPECT_TRUE(is_rejected(arguments, {"1025x1x1 has 1025 threads", "limit is 1024"}, 1, 1025));
  EXPECT_TRUE(is_rejected(arguments, {"16x16x5 has 1280 threads", "limit is 1024"}, 1, {16, 16, 5}));
  EXPECT_TRUE(is_rejected(arguments, {"limit is 1024"}, 1, {big, big}));
  EXPECT_TRUE(is_rejected(arguments, {"threadgroup 4x0x1 is empty"}, 1, {4, 0}));
  EXPECT_TRUE(is_rejected(arguments, {"4294967296x1x1 threads", "4294967295"}, big));
  EXPECT_TRUE(is_rejected(arguments, {"-1x1x1 threads is out of range"}, -1));
  EXPECT_TRUE(is_rejected(arguments, {"over 2^64 threads"}, {big - 1, big - 1, 2}));
  EXPECT_TRUE(fails([&] { queue.dispatch_threadgroups(mixed, arguments, big / 2, 2); },
                    ErrorKind::invalid_dispatch, {"2147483648x1x1 threadgroups", "4294967295"}));
}

TEST_P(LaunchTest, AnEmptyGridIsNoWork) {
  queue.dispatch_threads(mixed, {out, 7, pair, scratch}, {4, 0}, 1);
  queue.dispatch_threadgroups(mixed, {out, 7, pair, scratch}, 0, 1);
  EXPECT_TRUE(is_rejected({out}, {"has no argument"}, 0));
}

GALVAN_DEVICE_SUITE(Pipelines);

TEST_P(Pipelines, KeepTheKernelsThreadLimit) {
  const Pipeline limited = pipeline("[[max_total_threads_per_threadgroup(64)]] kernel void k() {}");
  EXPECT_EQ(limited.max_threads_per_threadgroup(), 64U);
  EXPECT_EQ(pipeline(saxpy_source).max_threads_per_threadgroup(), 1024U);
  EXPECT_TRUE(fails([&] { queue.dispatch_threads(limited, {}, 128, 65); }, ErrorKind::invalid_dispatch,
                    {"65 threads", "limit is 64", "max_total_threads_per_threadgroup"}));
}

TEST_P(Pipelines, RejectTooMuchStaticThreadgroupMemory) {
  constexpr std::string_view source =
      R"(kernel void k(device float* out, uint i [[thread_position_in_grid]]) {
    threadgroup float tile[8196];
    tile[i] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = tile[i + 1];
  })";
  // Apple's compiler refuses it first, and gives no line.
  const std::string_view place = device().id().is_metal() ? "'k'" : "test.metal:1";
  EXPECT_TRUE(fails([&] { pipeline(source); }, ErrorKind::compile, {place, "32784", "32768"}));
}

constexpr std::string_view constants_source = R"(
  constant bool has_bias [[function_constant(0)]];
  constant half2 scales [[function_constant(7)]];
  kernel void k(device const float* bias [[function_constant(has_bias)]], device float* out) {
    out[0] = scales.x + scales.y + (has_bias ? bias[0] : 0);
  })";

TEST_P(Pipelines, FunctionConstantsSwitchParameters) {
  const Buffer bias = Buffer::from(device(), Floats{100});
  const Buffer out(device(), 4);
  const Pipeline with = pipeline(constants_source, {.constants = {{"has_bias", true}, {"scales", {1, 2.5}}}});
  queue.dispatch_threads(with, {bias, out}, 1, 1);
  EXPECT_EQ(out.read<float>(), Floats{103.5});

  const Pipeline without = pipeline(constants_source, {.constants = {{"0", false}, {"7", {4, 5}}}});
  EXPECT_EQ(without.signature().parameters.size(), 1U);
  queue.dispatch_threads(without, {Argument(bias).named("bias"), Argument(out).named("out")}, 1, 1);
  EXPECT_EQ(out.read<float>(), Floats{9});
}

TEST_P(Pipelines, RejectWrongConstants) {
  const auto is_rejected = [](const Constants& constants, std::initializer_list<std::string_view> message) {
    return fails([&] { pipeline(constants_source, {.constants = constants}); }, ErrorKind::invalid_argument,
                 message);
  };
  EXPECT_TRUE(is_rejected({{"has_bais", true}}, {"no function constant 'has_bais'", "has_bias, scales"}));
  EXPECT_TRUE(is_rejected({{"has_bias", 2}}, {"'has_bias'", "2 does not fit bool"}));
  EXPECT_TRUE(is_rejected({{"scales", 1}}, {"'scales' (half2)", "takes 2 values, not 1"}));
  EXPECT_TRUE(is_rejected({{"0", true}, {"has_bias", true}}, {"'has_bias'", "both name and index"}));
}

// Each launch below meets other facts than the one before, and so runs another variant of the code.
TEST_P(Pipelines, StayRightWhenArgumentsAlias) {
  const Pipeline twice = pipeline(R"(
    kernel void k(device const float* x, device float* y, uint i [[thread_position_in_grid]]) {
      y[i] = x[i] + 1;
      y[i] += x[i];
    })");
  const Buffer x = Buffer::from(device(), Floats(65, 10));
  const Buffer y(device(), x.size());
  queue.dispatch_threads(twice, {x, y}, 64, 32);
  EXPECT_EQ(y.slice(0, 256).read<float>(), Floats(64, 21));
  queue.dispatch_threads(twice, {x.slice(4), x.slice(4)}, 64, 32);
  EXPECT_EQ(x.slice(4).read<float>(), Floats(64, 22));
}

// Only the variant for buffers that overlap needs `own`, so only there must `added` make room for it.
TEST_P(Pipelines, LayOutThreadgroupMemoryForEachVariant) {
  const Pipeline both = pipeline(R"(
    kernel void k(device uint* a, device uint* b, threadgroup uint* added, uint i [[thread_position_in_grid]]) {
      threadgroup uint own[4];
      a[i] = 1;
      b[i] = 2;
      const bool overlap = a[i] != 1;
      added[i] = 10;
      if (overlap) own[i] = 20;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      a[i] = added[3 - i] + (overlap ? own[3 - i] : 0);
    })");
  const Buffer a(device(), 16);
  queue.dispatch_threads(both, {a, Buffer(device(), 16), ThreadgroupMemory{16}}, 4, 4);
  EXPECT_EQ(a.read<std::uint32_t>(), Uints(4, 10));
  queue.dispatch_threads(both, {a, a, ThreadgroupMemory{16}}, 4, 4);
  EXPECT_EQ(a.read<std::uint32_t>(), Uints(4, 30));
}

TEST_P(Pipelines, ServeEveryShapeOfGroup) {
  const Kernel number = compile(R"(
    kernel void k(device uint* out, uint2 at [[thread_position_in_grid]], uint2 size [[threads_per_grid]]) {
      out[at.y * size.x + at.x] += at.y * size.x + at.x;
    })");
  for (const Size group : {Size(64), Size(32, 2), Size(17, 3), Size(5, 7), Size(1, 40)}) {
    for (const std::size_t width : {64, 75}) {
      Uints out(width * 9);
      number({.threads = {width, 9}, .group = group}, out);
      EXPECT_EQ(out, tabulate<std::uint32_t>(out.size(), std::identity())) << group.x << " in " << width;
    }
  }
}

TEST_P(Pipelines, TakeInlineBytesOfAnySize) {
  const Pipeline last =
      pipeline("kernel void k(constant int* list, device int* out) { *out = list[list[0]]; }");
  const Buffer out(device(), 4);
  for (const int size : {2, 24, 25, 1024}) {
    std::vector<int> list(size, size - 1);
    list.back() = -size;
    queue.dispatch_threads(last, {Argument::bytes(std::as_bytes(std::span(list))), out}, 1, 1);
    EXPECT_EQ(out.read<int>().front(), -size);
  }
}

}  // namespace
}  // namespace galvan::test
