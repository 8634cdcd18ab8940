#include <gtest/gtest.h>

#include <thread>
#include <utility>

#include "galvan/galvan.h"
#include "stand_in.h"
#include "support/kernel_test.h"
#include "support/outcome.h"
#include "support/stand_ins.h"

namespace galvan::test {
namespace {

using stand_in::state;
using Triple = std::array<unsigned, 3>;

constexpr const char* store_kernel = R"(
  kernel void k(device uint* out, constant uint& value, uint i [[thread_position_in_grid]]) { out[i] = value; })";

constexpr const char* increment_kernel = "kernel void k(device uint* x) { ++*x; }";

/// What the latest launch's first argument points to.
int& staged_value() {
  return first_pointee(state().launches.back().parameters);
}

Device gpu() {
  return Device::open(DeviceId::cuda());
}

void expect_unavailable(const stand_in::State& setup, std::string_view reason) {
  in_new_process([&] {
    state() = setup;
    return fails(gpu, ErrorKind::device_unavailable, {"CUDA:0", reason});
  });
}

TEST(CudaOpening, SaysThatThereIsNoGpu) {
  expect_unavailable({.init_result = 100}, "sees no GPU");
}

TEST(CudaOpening, SaysThatTheDriverIsTooOld) {
  expect_unavailable({.version = 11020}, "supports CUDA 11.2; 11.8 or later");
}

TEST(CudaOpening, SaysThatTheGpuIsTooOld) {
  expect_unavailable({.capability = 61}, "Stand-in GPU is sm_61; sm_70 or later");
}

TEST(CudaOpening, SaysThatTheDriverHasNoCompiler) {
  for (const int code : {221, 223}) expect_unavailable({.load_result = code}, "cannot compile PTX");
}

TEST(CudaOpening, AutoPassesOverADriverWithNoCompiler) {
  in_new_process([] {
    state().load_result = 221;
    return testing::AssertionResult(best_available().id().kind() != DeviceKind::cuda);
  });
}

TEST(CudaOpening, SaysHowManyGpusThereAre) {
  EXPECT_TRUE(fails([] { Device::open(DeviceId::cuda(3)); }, ErrorKind::device_unavailable,
                    {"CUDA:3", "has 1 CUDA device"}));
}

TEST(CudaOpening, DescribesTheDevice) {
  EXPECT_EQ(gpu().name(), "Stand-in GPU");
  EXPECT_EQ(gpu().architecture(), "sm_90");
  EXPECT_TRUE(contains(gpu().stable_id(), {"GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"}));
}

TEST(CudaFault, SaysWhatIsLostAndLeavesTheCpuUsable) {
  in_new_process([] {
    const Queue queue(gpu());
    const Buffer buffer(gpu(), 4);
    queue.fill(buffer, 1);
    state().fault = 700;
    const auto reported =
        fails([&] { queue.synchronize(); }, ErrorKind::device_fault,
              {"ILLEGAL_ADDRESS", "buffers on CUDA:0 are lost", "Other devices are still usable"});
    if (!reported) return reported;
    std::vector<unsigned> out(1);
    Kernel({DeviceId::cpu()}, store_kernel)({.threads = 1}, out, 7U);
    return testing::AssertionResult(out[0] == 7);
  });
}

TEST(CudaFault, ReachesCallbacksAndEventsHeldOrNot) {
  in_new_process([] {
    const Queue direct(gpu());
    const Queue held(gpu());
    const SharedEvent event;
    held.wait_for(event, 1);
    held.fill(Buffer(gpu(), 4), 1);
    held.signal(event, 2);
    std::future<void> later = outcome(held);
    state().fault = 700;
    const auto tells = [](const std::function<void()>& wait) {
      return fails(wait, ErrorKind::device_fault, {"ILLEGAL_ADDRESS"});
    };
    std::future<void> sooner = outcome(direct);
    event.signal(1);
    return testing::AssertionResult(tells([&] { sooner.get(); }) && tells([&] { later.get(); }) &&
                                    tells([&] { event.wait(2); }));
  });
}

class CudaDriver : public testing::Test {
 protected:
  void SetUp() override {
    state().launches.clear();
    state().registers = 32;
    state().registers_without_spills = 0;
    stand_in::contexts() = {this};
  }
  /// The caller's own context is back.
  void TearDown() override { EXPECT_EQ(stand_in::contexts(), std::vector<void*>{this}); }

  static Pipeline compile(std::string_view source) { return {gpu(), parse(source), "k"}; }

  const Queue queue{gpu()};
  const Buffer out{gpu(), 4096};
};

TEST_F(CudaDriver, GetsHeldWorkOnlyOnceTheValueHasCome) {
  expect_held_launch_with_a_later_grid(queue, compile(increment_kernel), state().launches);
}

TEST_F(CudaDriver, AnAdoptedStreamHasAllItsWorkWhenEachCallReturns) {
  const Queue adopted = Queue::on_cuda_stream(gpu(), nullptr);
  const SharedEvent event;
  const std::jthread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    event.signal(1);
  });
  adopted.wait_for(event, 1);
  EXPECT_EQ(event.value(), 1);
  adopted.dispatch_indirect(compile(increment_kernel), {out}, Buffer::from(gpu(), Triple{5, 4, 3}), 32);
  EXPECT_EQ(state().launches.at(0).grid, (Triple{5, 4, 3}));
}

TEST_F(CudaDriver, ServesAThreadThatHasNoContext) {
  std::jthread([&] {
    queue.fill(out, 3);
    EXPECT_EQ(out.read<char>(), std::vector<char>(4096, 3));
  }).join();
}

TEST_F(CudaDriver, SaysOfEachErrorWhetherTheDeviceIsUsable) {
  const auto expect = [&](std::initializer_list<int> codes, ErrorKind kind, std::string_view outlook) {
    for (const int code : codes) {
      state().fault = code;
      EXPECT_TRUE(fails([&] { queue.synchronize(); }, kind, {outlook})) << code;
    }
    state().fault = 0;
  };
  expect({214, 220, 226, 702, 710, 719, 721, 810, 911}, ErrorKind::device_fault, "takes no more work");
  expect({3}, ErrorKind::device_unavailable, "A child of fork");
  expect({3, 4, 46, 709, 802}, ErrorKind::device_unavailable, "cannot use the device");
  expect({221, 222, 223}, ErrorKind::device_unavailable, "can load no kernel");
  expect({999, 12345}, ErrorKind::device_fault, "may be lost");
  expect({1, 701, 900}, ErrorKind::device_fault, "its buffers are still usable");
}

TEST_F(CudaDriver, KeepsAQueueInOrderAcrossTheThreadsOwnStreams) {
  const Queue shared = Queue::on_cuda_stream(gpu(), reinterpret_cast<void*>(2));
  shared.fill(out, 1);
  std::jthread([&] { shared.fill(out, 2); }).join();
  std::jthread([&] { shared.fill(out, 3); }).join();
  shared.synchronize();
  EXPECT_EQ(state().fills, 3);
  EXPECT_EQ(state().unordered_fills, 0);
  EXPECT_EQ(state().awaited_fills, 3);
}

TEST_F(CudaDriver, BuffersStartAsZerosAndKeepTheirData) {
  for (const Storage storage : {Storage::device, Storage::shared}) {
    const Buffer buffer(gpu(), 4, {.storage = storage});
    EXPECT_EQ(buffer.read<char>(), (std::vector<char>{0, 0, 0, 0}));
    buffer.slice(1).write(std::vector<char>{5});
    queue.fill(buffer.slice(2, 1), 6);
    queue.copy(buffer.slice(1, 1), buffer.slice(3));
    EXPECT_EQ(buffer.read<char>(), (std::vector<char>{0, 5, 6, 5}));
  }
}

TEST_F(CudaDriver, RunningOutOfMemoryLeavesTheDeviceUsable) {
  EXPECT_TRUE(fails([] { Buffer(gpu(), std::size_t{2} << 30); }, ErrorKind::out_of_memory,
                    {"CUDA:0", "2147483648 bytes", "still usable"}));
  EXPECT_EQ(Buffer(gpu(), 4).read<int>(), std::vector{0});
}

TEST_F(CudaDriver, ReusedMemoryIsZeroedAndCostsNoAllocation) {
  Buffer::from(gpu(), std::vector(1000, 7));
  const std::size_t free_memory = state().free_memory;
  const Buffer again(gpu(), 4000);
  EXPECT_EQ(state().free_memory, free_memory);
  EXPECT_EQ(again.read<int>(), std::vector(1000, 0));
}

TEST_F(CudaDriver, EmptiesThePoolWhenAnAllocationFails) {
  constexpr std::size_t megabyte = 1 << 20;
  gpu().release_pool();
  const std::size_t withheld = std::exchange(state().free_memory, 3 * megabyte) - 3 * megabyte;
  queue.fill(Buffer(gpu(), 2 * megabyte), 1);
  EXPECT_NO_THROW(Buffer(gpu(), 3 * megabyte));
  state().free_memory += withheld;
}

TEST_F(CudaDriver, DoesNotPoolMemoryThatAnotherLibraryMayBeUsing) {
  gpu().release_pool();
  const std::size_t free_memory = state().free_memory;
  Buffer(gpu(), 4096).device_address();
  EXPECT_EQ(state().free_memory, free_memory);
}

TEST_F(CudaDriver, ReplaysARecordingAsOneGraph) {
  const Pipeline store = compile(store_kernel);
  const Recording recording(gpu(), [&](const Queue& recorder) {
    recorder.fill(out.slice(1, 2), 6);
    recorder.dispatch_threads(store, {out, 0x12345678}, 100, 32);
    recorder.copy(out.slice(0, 2), out.slice(4));
    recorder.dispatch_threadgroups(store, {out, 1}, {2, 70000}, 1);
  });
  EXPECT_TRUE(state().launches.empty());
  const int before = state().graph_launches;
  queue.replay(recording);
  EXPECT_EQ(state().graph_launches, before + 1);
  EXPECT_EQ(out.slice(0, 7).read<char>(), (std::vector<char>{0, 6, 6, 0, 0, 6, 0}));
  ASSERT_EQ(state().launches.size(), 3);
  EXPECT_TRUE(holds(state().launches[0].parameters, 0x12345678));
  EXPECT_EQ(state().launches[2].grid, (Triple{2, 4465, 1}));
}

TEST_F(CudaDriver, EachReplayGetsInlineBytesAfresh) {
  const Recording recording(gpu(), [&](const Queue& recorder) {
    recorder.dispatch_threads(compile(increment_kernel), {Argument::of(0x12345678)}, 1, 1);
  });
  queue.replay(recording);
  ++staged_value();
  queue.replay(recording);
  EXPECT_EQ(staged_value(), 0x12345678);
}

TEST_F(CudaDriver, ReleasesWhatItMakes) {
  const auto work = [] {
    const Queue queue(gpu());
    const auto launch = [](const Queue& target) {
      target.dispatch_threads(compile(store_kernel), {Buffer(gpu(), 256), 1}, 64, 32);
    };
    launch(queue);
    queue.replay(Recording(gpu(), launch));
    queue.synchronize();
    gpu().release_pool();
  };
  work();
  const int before = state().live_objects;
  work();
  EXPECT_EQ(state().live_objects, before);
}

TEST_F(CudaDriver, PassesScalarsAsKernelParameters) {
  queue.dispatch_threads(compile(store_kernel), {out.slice(64), 0x12345678}, 100, 32);
  const stand_in::Launch& launch = state().launches.at(0);
  EXPECT_EQ(launch.grid, (Triple{4, 1, 1}));
  EXPECT_EQ(launch.block, (Triple{32, 1, 1}));
  EXPECT_TRUE(holds(launch.parameters, out.device_address() + 64));
  EXPECT_TRUE(holds(launch.parameters, 0x12345678));
}

TEST_F(CudaDriver, CopiesBytesThatTheKernelWritesToMemory) {
  queue.dispatch_threads(compile(increment_kernel), {Argument::of(0x12345678)}, 1, 1);
  EXPECT_EQ(staged_value(), 0x12345678);
}

TEST_F(CudaDriver, SplitsAGridThatIsTooTallForCuda) {
  queue.dispatch_threadgroups(compile(store_kernel), {out, 1}, {2, 70000}, 1);
  ASSERT_EQ(state().launches.size(), 2);
  EXPECT_EQ(state().launches[0].grid, (Triple{2, 65535, 1}));
  EXPECT_EQ(state().launches[1].grid, (Triple{2, 4465, 1}));
  EXPECT_TRUE(holds(state().launches[1].parameters, Triple{0, 65535, 0}));
}

TEST_F(CudaDriver, FlattensAGroupThatIsTooDeepForCuda) {
  queue.dispatch_threadgroups(compile(store_kernel), {out, 1}, 1, {2, 1, 128});
  EXPECT_EQ(state().launches.at(0).block, (Triple{256, 1, 1}));
}

TEST_F(CudaDriver, BoundsRegistersOnlyForGroupsThatNeedIt) {
  state().registers = 128;
  const Pipeline pipeline = compile(store_kernel);
  for (const int threads : {512, 513, 1024}) queue.dispatch_threadgroups(pipeline, {out, 1}, 1, threads);
  ASSERT_EQ(state().launches.size(), 3);
  EXPECT_EQ(state().launches[0].register_bound, 0);
  EXPECT_EQ(state().launches[1].register_bound, 96);
  EXPECT_EQ(state().launches[2].register_bound, 64);
}

TEST_F(CudaDriver, LetsALaunchOfFewWarpsForEachMultiprocessorSpendRegisters) {
  state().registers = 80;
  const Pipeline pipeline = compile(increment_kernel);
  for (const int groups : {1, 256, 4096}) queue.dispatch_threadgroups(pipeline, {out}, groups, 64);
  queue.dispatch_threadgroups(pipeline, {out}, 64, 288);
  std::vector<unsigned> bounds;
  for (const stand_in::Launch& launch : state().launches) bounds.push_back(launch.register_bound);
  EXPECT_EQ(bounds, (std::vector<unsigned>{0, 254, 0, 0}));
}

TEST_F(CudaDriver, GivesUpAFewRegistersForASecondGroupUnlessThatSpills) {
  state().registers = 40;
  for (const unsigned fewest : {32, 36}) {
    state().registers_without_spills = fewest;
    queue.dispatch_threadgroups(compile(store_kernel), {out, 1}, 1, 1024);
  }
  ASSERT_EQ(state().launches.size(), 2);
  EXPECT_EQ(state().launches[0].register_bound, 32);
  EXPECT_EQ(state().launches[1].register_bound, 0);
}

TEST_F(CudaDriver, FusesGroupsAsFarAsTheGridDividesAndKeepsTheGpuBusy) {
  const Pipeline pipeline = compile(R"(
    #include <metal_stdlib>
    using namespace metal;
    kernel void k(device float* out, device const half* in, constant uint& steps,
                  uint2 group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]]) {
      threadgroup half left[4096], right[4096];
      simdgroup_float8x8 sum(0);
      for (uint step = 0; step < steps; ++step) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (uint i = 0; i < 2; ++i) {
          left[i * 4064 + lane] = in[(group.y * steps + step) * 64 + i * 32 + lane];
          right[i * 4064 + lane] = in[(group.x * steps + step) * 64 + i * 32 + lane];
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
        simdgroup_half8x8 a, b;
        simdgroup_load(a, left + step % 2 * 4032);
        simdgroup_load(b, right + step % 2 * 4032);
        simdgroup_multiply_accumulate(sum, a, b, sum);
      }
      simdgroup_store(sum, out + (group.y * 64 + group.x) * 64);
    })");
  // The stand-in has 100 multiprocessors.
  for (const Size groups : {Size{64, 64}, Size{63, 8}, Size{16, 8}, Size{4, 4}})
    queue.dispatch_threadgroups(pipeline, {out.slice(0, 4), out.slice(16, 8), 1}, groups, 32);
  ASSERT_EQ(state().launches.size(), 4);
  EXPECT_EQ(state().launches[0].grid, (Triple{16, 16, 1}));
  EXPECT_GE(state().launches[0].shared_bytes, 8 * 8192);
  EXPECT_EQ(state().launches[1].grid, (Triple{63, 2, 1}));
  EXPECT_EQ(state().launches[2].grid, (Triple{16, 8, 1}));
  EXPECT_EQ(state().launches[3].grid, (Triple{4, 4, 1}));
  EXPECT_EQ(state().launches[3].shared_bytes, 2 * 8192);
}

TEST_F(CudaDriver, AsksForStaticAndLaunchSizedThreadgroupMemory) {
  const Pipeline pipeline = compile(R"(
    kernel void k(device float* out, threadgroup float* extra, uint i [[thread_position_in_grid]]) {
      threadgroup float own[8];
      own[i] = extra[i] = i;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] = own[7 - i] + extra[7 - i];
    })");
  queue.dispatch_threads(pipeline, {out, ThreadgroupMemory{64}}, 8, 8);
  EXPECT_EQ(state().launches.at(0).shared_bytes, 32 + 64);
}

}  // namespace
}  // namespace galvan::test
