// Which wait hears of a stray write. The stand-in runs no code, so these tests write the kernel's report.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>

#include "galvan/galvan.h"
#include "stand_in.h"
#include "support/kernel_test.h"
#include "support/outcome.h"
#include "support/stand_ins.h"

namespace galvan::test {
namespace {

using stand_in::state;

/// How the parameters of a kernel with one argument end.
struct Tail {
  std::uint32_t* report;
  const std::uint64_t* indirect_ranges;
  std::uint32_t indirect_count;
  std::uint64_t size;
};

Tail latest_tail() {
  Tail tail{};
  std::memcpy(&tail, std::span(state().launches.back().parameters).last(sizeof tail).data(), sizeof tail);
  return tail;
}

void stray_in_latest_launch() {
  *latest_tail().report = 1;
}

class CudaStrayReports : public testing::Test {
 protected:
  void launch(const Queue& target) const { target.dispatch_threads(fill, {out.slice(16, 40)}, 64, 32); }

  static testing::AssertionResult tells(const std::function<void()>& wait) {
    return fails(wait, ErrorKind::device_fault, {"kernel 'k'", "test.metal:2", "parameter 'y'", "40 bytes"});
  }

  static constexpr const char* source = R"(kernel void k(device uint* y, uint i [[thread_position_in_grid]]) {
                                             y[i] = i; })";
  const Device gpu = Device::open(DeviceId::cuda());
  const Queue queue{gpu};
  const Buffer out{gpu, 256};
  const Pipeline fill{gpu, parse(source), "k"};
};

TEST_F(CudaStrayReports, TheFirstIsThrownOnceAndOnlyByItsQueue) {
  const Queue other(gpu);
  launch(other);
  for (int round = 0; round < 3; ++round) {
    launch(queue);
    stray_in_latest_launch();
    queue.dispatch_threads(fill, {out.slice(0, 8)}, 64, 32);
    stray_in_latest_launch();
    EXPECT_NO_THROW(other.synchronize());
    EXPECT_TRUE(tells([&] { queue.synchronize(); }));
    launch(queue);
    EXPECT_NO_THROW(queue.synchronize());
  }
}

TEST_F(CudaStrayReports, ReachTheFirstWaitThatCoversTheLaunch) {
  launch(queue);
  const Event before = queue.record();
  launch(queue);
  stray_in_latest_launch();
  const Event first = queue.record();
  launch(queue);
  stray_in_latest_launch();
  const Event second = queue.record();
  EXPECT_NO_THROW(before.wait());
  EXPECT_TRUE(tells([&] { first.wait(); }));
  EXPECT_NO_THROW(first.wait());
  EXPECT_TRUE(tells([&] { second.wait(); }));
}

TEST_F(CudaStrayReports, OutliveThePipelineAndManyLaterLaunches) {
  queue.dispatch_threads(Pipeline(gpu, parse(std::string(source) + "// Another."), "k"), {out.slice(0, 40)},
                         64, 32);
  stray_in_latest_launch();
  for (int count = 0; count < 1000; ++count) launch(queue);
  EXPECT_TRUE(tells([&] { out.read<char>(); }));
}

TEST_F(CudaStrayReports, ComeFromEachReplayThatStrays) {
  const Recording recording(gpu, [&](const Queue& recorder) {
    for (int count = 0; count < 300; ++count) launch(recorder);
  });
  for (int round = 0; round < 2; ++round) {
    queue.replay(recording);
    EXPECT_NO_THROW(queue.synchronize());
    queue.replay(recording);
    stray_in_latest_launch();
    EXPECT_TRUE(tells([&] { queue.synchronize(); }));
  }
}

TEST_F(CudaStrayReports, ReachTheNextLaunchOnAStreamThatItsOwnerWaitsFor) {
  const Queue adopted = Queue::on_cuda_stream(gpu, nullptr);
  launch(adopted);
  stray_in_latest_launch();
  EXPECT_TRUE(tells([&] { launch(adopted); }));
  EXPECT_NO_THROW(launch(adopted));
}

TEST_F(CudaStrayReports, ReachThatLaunchEvenIfTheQueueHasLookedAtThemBefore) {
  const Queue adopted = Queue::on_cuda_stream(gpu, nullptr);
  launch(adopted);
  stray_in_latest_launch();
  ASSERT_TRUE(adopted.record().is_done());
  EXPECT_TRUE(tells([&] { launch(adopted); }));
}

TEST_F(CudaStrayReports, ReachTheCallbackBehindTheLaunchWithItsLabel) {
  launch(queue);
  std::future<void> before = outcome(queue);
  queue.dispatch_threads(fill, {out}, 64, 32, {.label = "harmless"});
  queue.dispatch_threads(fill, {out}, 64, 32, {.label = "layer 3"});
  stray_in_latest_launch();
  launch(queue);
  std::future<void> behind = outcome(queue, {.handles_failure = true});
  EXPECT_NO_THROW(queue.synchronize());
  EXPECT_NO_THROW(before.get());
  EXPECT_TRUE(fails([&] { behind.get(); }, ErrorKind::device_fault, {R"(kernel 'k' labelled "layer 3")"}));
}

TEST_F(CudaStrayReports, NeedTheIndirectBuffersInOrderAndJoined) {
  const Pipeline follow(gpu, parse("kernel void k(device const ulong* to) { *(device int*)*to = 1; }"), "k");
  queue.dispatch_threads(
      follow, {out}, 1, 1,
      {.indirect_buffers = {out.slice(128, 16), out.slice(16, 32), out.slice(0, 64), out.slice(64, 8)}});
  const Tail tail = latest_tail();
  const std::uint64_t start = out.device_address();
  EXPECT_EQ(std::vector(tail.indirect_ranges, tail.indirect_ranges + 2 * std::size_t{tail.indirect_count}),
            (std::vector{start, start + 72, start + 128, start + 144}));
}

}  // namespace
}  // namespace galvan::test
