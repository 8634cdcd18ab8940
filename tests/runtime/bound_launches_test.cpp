#include <array>
#include <numeric>

#include "device_test.h"

namespace galvan::test {
namespace {

using Uints = std::vector<std::uint32_t>;

constexpr std::string_view source = R"(
  kernel void k(device uint* out [[buffer(3)]], constant uchar& small [[buffer(0)]],
                constant uint2& pair [[buffer(1)]], threadgroup uint* scratch [[threadgroup(0)]],
                uint i [[thread_position_in_grid]], uint threads [[threads_per_grid]]) {
    if (i == 0) *scratch = pair.x;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (i == 0) { out[0] = small; out[1] = *scratch; out[2] = pair.y; out[3] = threads; }
  })";

class BoundLaunches : public DeviceTest {
 protected:
  Uints result_of(BoundLaunch& bound) const {
    queue.dispatch(bound);
    return out.read<std::uint32_t>();
  }

  static void bind_pair(BoundLaunch& bound, std::array<std::uint32_t, 2> pair) {
    bound.bind_bytes(2, std::as_bytes(std::span(pair)));
  }

  template <typename Action>
  static testing::AssertionResult is_rejected(Action action, std::string_view message) {
    return fails(action, ErrorKind::invalid_dispatch, {message});
  }

  const Buffer out{device(), 16};
  BoundLaunch launch{
      pipeline(source), {out, 1, Argument::of(std::array{8U, 9U}), ThreadgroupMemory{4}}, 2, 2};
};

INSTANTIATE_TEST_SUITE_P(, BoundLaunches, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(BoundLaunches, KeepWhatIsNotBoundAgain) {
  EXPECT_EQ(result_of(launch), (Uints{1, 8, 9, 2}));
  launch.bind(1, 5);
  EXPECT_EQ(result_of(launch), (Uints{5, 8, 9, 2}));
  bind_pair(launch, {3, 4});
  EXPECT_EQ(result_of(launch), (Uints{5, 3, 4, 2}));
  launch.bind(2, Buffer::from(device(), Uints{6, 7}));
  EXPECT_EQ(result_of(launch), (Uints{5, 6, 7, 2}));
  launch.set_threadgroups(3, 2);
  launch.bind(3, ThreadgroupMemory{1024});
  EXPECT_EQ(result_of(launch), (Uints{5, 6, 7, 6}));
  launch.set_threads(3, 2);
  bind_pair(launch, {1, 2});
  EXPECT_EQ(result_of(launch), (Uints{5, 1, 2, 3}));
  launch.set_threads(0, 2);
  launch.bind(1, 6);
  EXPECT_EQ(result_of(launch), (Uints{5, 1, 2, 3}));
}

TEST_P(BoundLaunches, LeaveQueuedAndRecordedWorkAsItWas) {
  const Buffer all(device(), 48);
  const auto run_thrice = [&](const Queue& runner) {
    for (std::uint32_t step = 0; step < 3; ++step) {
      launch.bind(0, all.slice(16 * step, 16));
      launch.bind(1, step);
      bind_pair(launch, {10 + step, 20 + step});
      runner.dispatch(launch);
    }
  };
  const Uints expected = {0, 10, 20, 2, 1, 11, 21, 2, 2, 12, 22, 2};
  const Recording recording(device(), run_thrice);
  run_thrice(queue);
  EXPECT_EQ(all.read<std::uint32_t>(), expected);
  launch.unbind_buffers();
  queue.fill(all, 0);
  queue.replay(recording);
  queue.synchronize();
  EXPECT_EQ(all.read<std::uint32_t>(), expected);
}

TEST_P(BoundLaunches, MayBeBoundPartByPart) {
  BoundLaunch parts(launch.pipeline());
  parts.bind(0, out);
  parts.bind(1, 3);
  parts.bind(3, ThreadgroupMemory{4});
  EXPECT_TRUE(is_rejected([&] { queue.dispatch(parts); }, "parameter 'pair' (buffer 1) has no argument"));
  bind_pair(parts, {4, 5});
  EXPECT_TRUE(is_rejected([&] { queue.dispatch(parts); }, "it has no grid"));
  parts.set_threads(1, 1);
  EXPECT_EQ(result_of(parts), (Uints{3, 4, 5, 1}));
}

TEST_P(BoundLaunches, RejectAPartAndStayAsTheyWere) {
  queue.dispatch(launch);
  queue.fill(out, 0);
  EXPECT_TRUE(is_rejected([&] { launch.bind(0, out.slice(2)); }, "misaligned offset 2"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(0, out, 6); }, "misaligned offset 6"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(0, out, 20); }, "beyond its buffer of 16 bytes"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(2, out.slice(0, 12), 8); }, "got 4 bytes"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(0, ThreadgroupMemory{4}); }, "takes data"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(1, 256); }, "256 does not fit"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(2, 1); }, "got a number"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(2, out.slice(0, 4)); }, "got 4 bytes"));
  EXPECT_TRUE(is_rejected([&] { launch.bind_bytes(2, std::vector<std::byte>(4097)); }, "the limit is 4096"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(3, out); }, "takes ThreadgroupMemory"));
  EXPECT_TRUE(is_rejected([&] { launch.bind(7, out); }, "it has 4 parameters"));
  EXPECT_TRUE(is_rejected([&] { launch.set_threads(4, 1025); }, "the limit is 1024"));
  EXPECT_TRUE(is_rejected([&] { launch.set_threads({4, -1}, 1); }, "out of range"));
  EXPECT_EQ(result_of(launch), (Uints{1, 8, 9, 2}));

  launch.bind(3, ThreadgroupMemory{32769});
  EXPECT_TRUE(is_rejected([&] { queue.dispatch(launch); }, "the limit is 32768"));
  EXPECT_TRUE(is_rejected([&] { queue.dispatch(launch); }, "the limit is 32768"));
  EXPECT_TRUE(is_rejected([&] { BoundLaunch(launch.pipeline(), {out}, 1, 1); }, "has no argument"));
}

TEST_P(BoundLaunches, RejectAnotherDevice) {
  const Device cpu = Device::open("cpu");
  if (device() == cpu) GTEST_SKIP() << "needs two devices";
  EXPECT_TRUE(is_rejected([&] { launch.bind(0, Buffer(cpu, 16)); }, "is on CPU"));
  EXPECT_TRUE(is_rejected([&] { launch.set_indirect_buffers({Buffer(cpu, 16)}); }, "is on CPU"));
  EXPECT_TRUE(is_rejected([&] { Queue(cpu).dispatch(launch); }, "the queue is on CPU"));
}

TEST_P(BoundLaunches, AreValues) {
  std::optional<BoundLaunch> copy = launch;
  launch.bind(1, 2);
  bind_pair(launch, {0, 0});
  EXPECT_EQ(result_of(*copy), (Uints{1, 8, 9, 2}));
  launch = *copy;
  copy.reset();
  EXPECT_EQ(result_of(launch), (Uints{1, 8, 9, 2}));
}

TEST_P(BoundLaunches, KeepTheirBuffersUntilTheyAreUnbound) {
  queue.synchronize();
  const std::uint64_t before = device().allocated_bytes();
  launch.bind(2, Buffer(device(), 8));
  launch.set_indirect_buffers({Buffer(device(), 100)});
  EXPECT_EQ(device().allocated_bytes(), before + 108);
  launch.unbind_buffers();
  EXPECT_EQ(device().allocated_bytes(), before);
  EXPECT_TRUE(is_rejected([&] { queue.dispatch(launch); }, "parameter 'out' (buffer 3) has no argument"));
}

TEST_P(BoundLaunches, NoticeThatBuffersHaveComeToOverlap) {
  const Buffer x = Buffer::from(device(), Uints{10});
  BoundLaunch twice(
      pipeline("kernel void k(device const uint* x, device uint* y) { *y = *x + 1; *y += *x; }"),
      {x, out.slice(0, 4)}, 1, 1);
  EXPECT_EQ(result_of(twice)[0], 21U);
  twice.bind(0, out);
  EXPECT_EQ(result_of(twice)[0], 44U);
}

TEST_P(BoundLaunches, ReachBackFromAnOffsetAsFarAsTheBufferGoes) {
  const Buffer whole(device(), 4 * 384);
  const Buffer y = whole.slice(4 * 128, 4 * 128);
  const DeviceKind kind = device().id().kind();
  // Each adds its index to each of the 128 words from `p` on.
  for (const std::string body : {
           "p[i] += i;",
           "p[127 - i] += 127 - i;",
           "p[i * i * 2 % 128 ^ i] += i * i * 2 % 128 ^ i;",
           "((device uchar*)p)[4 * i] += i;",
           "if (i < 32) ((device packed_uint4*)p)[i] += 4 * i + uint4(0, 1, 2, 3);",
           "for (uint j = i; j < 128 && i < 2; j += 2) p[j] += j;",
           "atomic_fetch_add_explicit((device atomic_uint*)p + i, i, memory_order_relaxed);",
       }) {
    SCOPED_TRACE(body);
    BoundLaunch back(
        pipeline("kernel void k(device uint* y, constant int& at, uint i [[thread_position_in_grid]]) {"
                 "device uint* p = y + at;" +
                 body + "}"));
    back.set_threads(128, 64);
    for (const int offset : {128, 101, 4}) {
      Uints expected(384, 7);
      whole.write(expected);
      back.bind(0, y, 4 * offset);
      back.bind(1, -offset);
      BoundLaunch copy = back;
      queue.dispatch(copy);
      std::iota(expected.begin() + 128, expected.begin() + 256, 7);
      EXPECT_EQ(whole.read<std::uint32_t>(), expected);
    }
    if (kind != DeviceKind::cpu && kind != DeviceKind::cuda) continue;
    for (const int at : {-5, -3}) {
      back.bind(1, at);
      EXPECT_THROW((queue.dispatch(back), queue.synchronize()), Error);
      const Uints words = whole.read<std::uint32_t>();
      EXPECT_EQ((Uints{words[127], words[256]}), (Uints{7, 7}));
    }
  }
}

TEST(BoundLaunchContents, ReachTheSanitizer) {
  const Device cpu = Device::open("cpu");
  const Pipeline add(cpu, parse("kernel void k(device uint* y) { *y += 1; }"), "k", {.sanitize = true});
  const Queue queue(cpu);
  BoundLaunch launch(add, {Buffer(cpu, 4)}, 1, 1);
  queue.dispatch(launch);
  launch.set_contents(0, BufferContents::undefined);
  EXPECT_THROW(queue.dispatch(launch), SanitizerError);
}

}  // namespace
}  // namespace galvan::test
