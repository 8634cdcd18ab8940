#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <thread>

#include "device_test.h"

namespace galvan::test {
namespace {

using Floats = std::vector<float>;

GALVAN_DEVICE_SUITE(Queues);

TEST_P(Queues, RunThousandsOfLaunchesInOrder) {
  const Pipeline step = pipeline(R"(
    kernel void k(device uint* state, constant uint& n, uint i [[thread_position_in_grid]]) {
      state[i] = state[i] * 31 + n;
    })");
  const Buffer state(device(), 64 * sizeof(std::uint32_t));
  std::uint32_t expected = 0;
  for (std::uint32_t n = 0; n < 20000; ++n) {
    queue.dispatch_threads(step, {state, n}, 64, 32);
    expected = expected * 31 + n;
  }
  EXPECT_EQ(state.read<std::uint32_t>(), std::vector(64, expected));
}

TEST_P(Queues, WaitForEachOthersEvents) {
  const Pipeline saxpy = pipeline(saxpy_source);
  const Queue other(device());
  constexpr std::size_t count = 50000;
  const Buffer a = Buffer::from(device(), Floats(count, 1));
  const Buffer b = Buffer::from(device(), Floats(count, 1));
  for (int round = 0; round < 10; ++round) {
    queue.dispatch_threads(saxpy, {1, a, b}, count, 256);
    other.wait_for(queue.record());
    other.dispatch_threads(saxpy, {1, b, a}, count, 256);
    queue.wait_for(other.record());
  }
  // The 22nd Fibonacci number.
  EXPECT_EQ(a.read<float>(), Floats(count, 17711));
}

TEST_P(Queues, EventsEndAndTellTheTimeBetweenThem) {
  const Event start = queue.record();
  queue.fill(Buffer(device(), 1 << 20), 1);
  const Event end = queue.record();
  EXPECT_GT(end.seconds_since(start), 0);
  EXPECT_TRUE(start.is_done() && end.is_done());
}

TEST_P(Queues, EventsOutliveTheirQueue) {
  const Event event = Queue(device()).record();
  event.wait();
  EXPECT_TRUE(event.is_done());
}

TEST_P(Queues, ServeManyThreadsAtOnce) {
  constexpr int rounds = 200;
  const Library library = parse(saxpy_source);
  const Pipeline shared(device(), library, "saxpy");
  const Buffer ones = Buffer::from(device(), Floats(100, 1));
  const Buffer total(device(), ones.size());
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Pipeline own(device(), library, "saxpy");
      const Queue own_queue(device());
      for (int round = 0; round < rounds; ++round) {
        queue.dispatch_threads(shared, {1, ones, total}, 100, {8, 1 + round % 2});
        const Buffer result(device(), ones.size());
        own_queue.dispatch_threads(own, {round, ones, result}, 100, 32);
        ASSERT_EQ(result.read<float>(), Floats(100, round));
      }
    });
  }
  for (std::jthread& thread : threads) thread.join();
  EXPECT_EQ(total.read<float>(), Floats(100, threads.size() * rounds));
}

class CpuQueues : public testing::Test {
 protected:
  const Device cpu = Device::open("cpu");
  const Queue queue{cpu};
};

TEST_F(CpuQueues, RunWhileTheCallerGoesOn) {
  const Gate gate(queue);
  const Event event = queue.record();
  EXPECT_FALSE(event.is_done());
  gate.open();
  while (!event.is_done()) std::this_thread::yield();
}

TEST_F(CpuQueues, DoNotHoldUpBuffersAndQueuesThatTheirWorkDoesNotUse) {
  const Gate gate(queue);
  const Buffer buffer(cpu, 1);
  Queue(cpu).fill(buffer, 7);
  EXPECT_EQ(buffer.read<char>().front(), 7);
}

TEST_F(CpuQueues, KeepWhatALaunchUsesAliveUntilItEnds) {
  const Buffer y(cpu, 4000);
  const Gate gate(queue);
  const std::uint64_t before = cpu.allocated_bytes();
  {
    const Pipeline saxpy(cpu, Library::from_source(saxpy_source), "saxpy");
    queue.dispatch_threads(saxpy, {Argument::of(3.F), Buffer::from(cpu, Floats(1000, 2)), y}, 1000, 64);
  }
  EXPECT_EQ(cpu.allocated_bytes(), before + 4000);
  gate.open();
  queue.synchronize();
  EXPECT_EQ(cpu.allocated_bytes(), before);
  EXPECT_EQ(y.read<float>(), Floats(1000, 6));
}

TEST_F(CpuQueues, IgnoreAndKeepTheCallersRoundingMode) {
  const Pipeline saxpy(cpu, parse(saxpy_source), "saxpy");
  const Buffer x = Buffer::from(cpu, Floats{0x1p-30});
  const Buffer y = Buffer::from(cpu, Floats{1});
  std::fesetround(FE_UPWARD);
  for (int round = 0; round < 100; ++round) {
    queue.dispatch_threads(saxpy, {1, x, y}, 1, 1);
    queue.synchronize();
  }
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(y.read<float>(), Floats{1});
}

TEST_F(CpuQueues, WorkInAForkedChild) {
  const Pipeline saxpy(cpu, parse(saxpy_source), "saxpy");
  const auto works = [&] {
    const Buffer y(cpu, 4000);
    const Queue own(cpu);
    own.dispatch_threads(saxpy, {3, Buffer::from(cpu, Floats(1000, 2)), y}, 1000, 64);
    // Polling needs the pool's threads, where waiting would run the launch on this one.
    for (const Event end = own.record(); !end.is_done();) std::this_thread::yield();
    return y.read<float>() == Floats(1000, 6);
  };
  ASSERT_TRUE(works());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(works() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace galvan::test
