#include <thread>

#include "runtime/device_test.h"

namespace galvan::test {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

constexpr std::string_view affine_source = R"(
  kernel void affine(device int* x, constant int& a, constant int& b, uint i [[thread_position_in_grid]]) {
    x[i] = a * x[i] + b;
  })";

GALVAN_DEVICE_SUITE(Recordings);

TEST_P(Recordings, RunNothingUntilReplayedAndThenInOrder) {
  const Pipeline affine = pipeline(affine_source);
  const Buffer x(device(), 400);
  const Buffer history(device(), 12);
  const Recording recording(device(), [&](const Queue& recorder) {
    recorder.dispatch_threads(affine, {x, 2, 1}, 100, 32);
    recorder.copy(x.slice(396), history.slice(4));
    recorder.fill(history.slice(8, 1), 9);
    recorder.dispatch_threadgroups(affine, {x, 1, 10}, 25, 4);
  });
  EXPECT_EQ(x.read<int>(), Ints(100, 0));

  queue.replay(recording);
  queue.dispatch_threads(affine, {x, 1, -1}, 100, 32);
  queue.replay(recording);
  EXPECT_EQ(x.read<int>(), Ints(100, 31));
  EXPECT_EQ(history.read<int>(), (Ints{0, 21, 9}));
}

TEST_P(Recordings, SeeNewContentsAndOwnWhatTheyUse) {
  const Buffer y(device(), 4000);
  const Buffer a(device(), 4);
  std::optional<Recording> recording(std::in_place, device(), [&](const Queue& recorder) {
    recorder.dispatch_threads(Pipeline(device(), Library::from_source(saxpy_source), "saxpy"),
                              {a, Buffer::from(device(), Floats(1000, 2)), y}, 1000, 64);
  });
  // It would get the memory of the recording's second buffer, if that had been dropped.
  const Buffer other = Buffer::from(device(), Floats(1000, -1));
  for (int round = 1; round <= 50; ++round) {
    a.write(Floats{static_cast<float>(round)});
    queue.replay(*recording);
  }
  recording.reset();
  EXPECT_EQ(y.read<float>(), Floats(1000, 50 * 51));
}

TEST_P(Recordings, GiveEachReplayTheInlineBytesAsRecorded) {
  const Pipeline spend = pipeline(R"(
    kernel void spend(device int* coins, constant int* prices, device int* total) {
      *total += coins[0] + prices[499];
      coins[0] = 0;
    })");
  const Buffer total(device(), 4);
  const Recording recording(device(), [&](const Queue& recorder) {
    for (const int coins : {1, 20}) {
      const Ints prices(500, 100 * coins);
      recorder.dispatch_threads(
          spend, {Argument::of(coins), Argument::bytes(std::as_bytes(std::span(prices))), total}, 1, 1);
    }
  });
  for (int round = 0; round < 3; ++round) queue.replay(recording);
  EXPECT_EQ(total.read<int>(), Ints{3 * 2121});
}

TEST_P(Recordings, FollowDataThatMakesAShortLaunchLong) {
  const Pipeline walk = pipeline(R"(
    kernel void walk(device uint* x, device const int* steps, uint i [[thread_position_in_grid]]) {
      uint value = x[i] + 1;
      for (int step = 0; step < *steps; ++step) value = value * 1664525 + 1013904223;
      x[i] = value;
    })");
  const Buffer x(device(), 4 * 256);
  const Buffer steps(device(), 4);
  const Recording recording(
      device(), [&](const Queue& recorder) { recorder.dispatch_threads(walk, {x, steps}, 256, 32); });
  unsigned expected = 0;
  for (const int count : {0, 0, 0, 0, 0, 0, 20000, 20000, 0, 0, 0, 20000}) {
    steps.write(Ints{count});
    queue.replay(recording);
    ++expected;
    for (int step = 0; step < count; ++step) expected = expected * 1664525 + 1013904223;
  }
  EXPECT_EQ(x.read<unsigned>(), std::vector(256, expected));
}

TEST_P(Recordings, NestAndMayBeEmpty) {
  const Pipeline affine = pipeline(affine_source);
  const Buffer x(device(), 4);
  const Recording empty(device(),
                        [&](const Queue& recorder) { recorder.dispatch_threads(affine, {x, 0, 0}, 0, 1); });
  const Recording inner(device(),
                        [&](const Queue& recorder) { recorder.dispatch_threads(affine, {x, 2, 1}, 1, 1); });
  queue.replay(empty);
  queue.replay(Recording(device(), [&](const Queue& recorder) {
    for (const Recording& part : {inner, empty, inner, inner}) recorder.replay(part);
  }));
  EXPECT_EQ(x.read<int>(), Ints{7});
}

TEST_P(Recordings, RunOnSeveralQueuesAtOnce) {
  const Pipeline count = pipeline(R"(
    kernel void count(device atomic_int* total, constant int& step) {
      atomic_fetch_add_explicit(total, step, memory_order_relaxed);
    })");
  const Buffer total(device(), 4);
  const Recording recording(
      device(), [&](const Queue& recorder) { recorder.dispatch_threads(count, {total, 3}, 10, 2); });
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Queue own(device());
      for (int round = 0; round < 300; ++round) own.replay(recording);
    });
  }
  for (std::jthread& thread : threads) thread.join();
  EXPECT_EQ(total.read<int>(), Ints{4 * 300 * 30});
}

TEST_P(Recordings, CheckSanitizedLaunchesAtEachReplay) {
  const Pipeline affine = pipeline(affine_source);
  const Pipeline poke(device(), parse("kernel void poke(device int* x) { x[x[0]] = 5; }"), "poke",
                      {.sanitize = true});
  const Buffer x(device(), 12);
  const Recording recording(device(), [&](const Queue& recorder) {
    recorder.dispatch_threads(affine, {x, 1, 2}, 1, 1);
    recorder.dispatch_threads(poke, {x}, 1, 1);
    recorder.dispatch_threads(affine, {x, 2, 0}, 3, 1);
  });
  queue.replay(recording);
  EXPECT_EQ(x.read<int>(), (Ints{4, 0, 10}));
  EXPECT_THROW(queue.replay(recording), SanitizerError);
}

TEST_P(Recordings, RefuseWhatTheyCannotRepeat) {
  const Buffer x(device(), 4);
  const auto refuses = [&](const std::function<void(const Queue&)>& commands, std::string_view reason,
                           ErrorKind kind = ErrorKind::invalid_argument) {
    return fails([&] { Recording(device(), commands); }, kind, {reason});
  };
  EXPECT_TRUE(refuses([](const Queue& recorder) { recorder.synchronize(); }, "cannot synchronize"));
  EXPECT_TRUE(refuses([](const Queue& recorder) { recorder.record(); }, "cannot record an event"));
  EXPECT_TRUE(refuses([&](const Queue& recorder) { recorder.wait_for(queue.record()); }, "cannot wait"));
  EXPECT_TRUE(
      refuses([&](const Queue& recorder) { recorder.dispatch_threads(pipeline(affine_source), {x}, 1, 1); },
              "has no argument", ErrorKind::invalid_dispatch));

  std::optional<Queue> kept;
  const Recording recording(device(), [&](const Queue& recorder) { kept = recorder; });
  EXPECT_TRUE(fails([&] { kept->fill(x, 1); }, ErrorKind::invalid_argument, {"has ended"}));
  if (device().id().is_cpu()) return;
  EXPECT_TRUE(fails([&] { Queue(Device::open("cpu")).replay(recording); }, ErrorKind::invalid_argument,
                    {"the queue is on CPU"}));
}

}  // namespace
}  // namespace galvan::test
