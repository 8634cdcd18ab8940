#include <array>
#include <chrono>
#include <thread>

#include "runtime/device_test.h"

namespace galvan::test {
namespace {

using Uints = std::vector<std::uint32_t>;

class WebGpu : public testing::Test {
 protected:
  Pipeline pipeline(std::string_view source) const { return {device, parse(source), "k"}; }

  const Device device = Device::open("webgpu");
  const Queue queue{device};
};

TEST_F(WebGpu, SplitsAGridBeyondTheAdaptersLimit) {
  constexpr std::uint32_t count = 65535 + 100;
  const Pipeline number = pipeline(R"(
    kernel void k(device uint* out, uint3 group [[threadgroup_position_in_grid]], uint3 groups [[threadgroups_per_grid]]) {
      const uint i = group.x + group.y + group.z;
      out[i] += i + groups.x * groups.y * groups.z;
    })");
  const Uints expected = tabulate<std::uint32_t>(count, [](std::size_t i) { return i + count; });
  for (const Size groups : {Size(count), Size(1, count), Size(1, 1, count)}) {
    const Buffer out(device, count * sizeof(std::uint32_t));
    queue.dispatch_threadgroups(number, {out}, groups, 1);
    EXPECT_TRUE(out.read<std::uint32_t>() == expected);
  }
}

TEST_F(WebGpu, BindsTheLargestBufferAndRefusesALargerOne) {
  const std::uint64_t limit = device.limits().max_buffer_bytes;
  const Buffer last = Buffer(device, limit).slice(limit - 4);
  queue.dispatch_threads(pipeline("kernel void k(device uint* x) { *x += 5; }"), {last}, 1, 1);
  EXPECT_EQ(last.read<std::uint32_t>(), Uints{5});
  EXPECT_TRUE(fails([&] { Buffer(device, limit + 1); }, ErrorKind::out_of_memory,
                    {"WebGPU", "limit for a buffer", std::to_string(limit)}));
}

TEST_F(WebGpu, NamesTheAdaptersLimitThatALaunchPasses) {
  if (!device.name().starts_with("llvmpipe")) GTEST_SKIP() << "this needs lavapipe's limits";
  const Pipeline sum = pipeline(R"(kernel void k(device uint* out, threadgroup uint* tile,
                                                 uint t [[thread_index_in_threadgroup]]) {
    tile[t] = t;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[t] = simd_sum(tile[31 - t]);
  })");
  const Buffer out(device, 32 * sizeof(std::uint32_t));
  // The simdgroup's own 256 bytes come on top.
  EXPECT_TRUE(fails([&] { queue.dispatch_threads(sum, {out, ThreadgroupMemory{32768}}, 32, 32); },
                    ErrorKind::unsupported,
                    {"test.metal:1", "33024 bytes of workgroup memory", "allows 32768"}));
  queue.dispatch_threads(sum, {out, ThreadgroupMemory{32512}}, 32, 32);
  EXPECT_EQ(out.read<std::uint32_t>(), Uints(32, 496));
}

TEST_F(WebGpu, FollowsWhichArgumentsShareABuffer) {
  const Pipeline add = pipeline(R"(
    kernel void k(device const uint* a, constant uint& b, device uint* sum) { *sum = *a + b; })");
  const Buffer one = Buffer::from(device, Uints{1, 2, 0});
  const Buffer two = Buffer::from(device, Uints{10, 20, 0});
  queue.dispatch_threads(add, {one, one.slice(4), two.slice(8)}, 1, 1);
  queue.dispatch_threads(add, {one.slice(4), two.slice(8), one.slice(8)}, 1, 1);
  queue.dispatch_threads(add, {one.slice(8), two.slice(4), two}, 1, 1);
  EXPECT_EQ(one.read<std::uint32_t>(), (Uints{1, 2, 5}));
  EXPECT_EQ(two.read<std::uint32_t>(), (Uints{25, 20, 3}));
}

TEST_F(WebGpu, GivesEachLaunchOfABatchItsOwnLargeBlock) {
  const Pipeline add = pipeline(R"(
    struct Table { uint values[1024]; };
    kernel void k(constant Table& table, device uint* sum) { *sum += table.values[1023]; })");
  const Buffer sum(device, 4);
  std::array<std::uint32_t, 1024> table{};
  while (++table.back() <= 300) queue.dispatch_threads(add, {Argument::of(table), sum}, 1, 1);
  EXPECT_EQ(sum.read<std::uint32_t>(), Uints{300 * 301 / 2});
}

TEST_F(WebGpu, RunsWorkThatNobodyWaitsFor) {
  const Buffer buffer(device, 16 << 20);
  // So many that the last ones find the device busy, and stay in an open batch.
  for (int round = 0; round < 20; ++round) queue.fill(buffer, 0);
  const Event end = queue.record();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!end.is_done() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_TRUE(end.is_done());
}

TEST_F(WebGpu, KeepsManyEventsApart) {
  const Buffer buffer(device, 4096);
  std::vector<Event> events;
  for (int round = 0; round < 300; ++round) {
    queue.fill(buffer, 0);
    events.push_back(queue.record());
  }
  EXPECT_GT(events[256].seconds_since(events[0]), events[256].seconds_since(events[255]));
}

TEST_F(WebGpu, RefusesIndirectBuffersAndGoesOn) {
  const Pipeline count = pipeline("kernel void k(device uint* x) { ++*x; }");
  const Buffer x(device, 4);
  queue.dispatch_threads(count, {x}, 1, 1);
  EXPECT_TRUE(fails([&] { queue.dispatch_threads(count, {x}, 1, 1, {.indirect_buffers = {x}}); },
                    ErrorKind::unsupported, {"WebGPU", "indirect buffers"}));
  queue.dispatch_threads(count, {x}, 1, 1);
  EXPECT_EQ(x.read<std::uint32_t>(), Uints{2});
}

}  // namespace
}  // namespace galvan::test
