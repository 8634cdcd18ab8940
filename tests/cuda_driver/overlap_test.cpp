#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "galvan/galvan.h"
#include "stand_in.h"
#include "support/kernel_test.h"
#include "support/stand_ins.h"

namespace galvan::test {
namespace {

using stand_in::state;
using Words = std::vector<std::string>;

constexpr const char* copy_kernel = "kernel void k(device const uint* x, device uint* y) { *y = *x; }";

/// What each launch since the last call was told in the last word of its header, and the blocks in its grid.
Words orders() {
  Words all;
  for (const stand_in::Launch& launch : std::exchange(state().launches, {})) {
    std::uint32_t control = 0;
    std::memcpy(&control, &launch.parameters[60], sizeof control);
    EXPECT_EQ(launch.starts_early, (control & 3) != 0);
    all.push_back(std::string((control & 1) != 0 ? "waits " : "") + ((control & 2) != 0 ? "joins " : "") +
                  ((control & 4) != 0 ? "starts " : "") +
                  std::to_string(launch.grid[0] * launch.grid[1] * launch.grid[2]));
  }
  return all;
}

class CudaOverlap : public testing::Test {
 protected:
  CudaOverlap() { state().launches.clear(); }

  const Device gpu = Device::open(DeviceId::cuda());
  const Queue queue{gpu};
  const Buffer buffer{gpu, 4};
  const Pipeline pipeline{gpu, parse(copy_kernel), "k"};
  BoundLaunch in_place{pipeline, {buffer, buffer}, {2, 5}, 1};
  BoundLaunch apart{pipeline, {buffer, Buffer(gpu, 4)}, 1, 1};
};

TEST_F(CudaOverlap, ALaunchStartsEarlyOnlyBehindAnother) {
  queue.dispatch(in_place);
  queue.dispatch(in_place);
  queue.fill(buffer, 1);
  queue.dispatch(in_place);
  queue.wait_for(Queue(gpu).record());
  queue.dispatch(in_place);
  EXPECT_EQ(orders(), (Words{"10", "waits 10", "10", "10"}));
}

TEST_F(CudaOverlap, CodeThatUsesTheReadOnlyCacheMayJoinButNotWait) {
  queue.dispatch(in_place);
  queue.dispatch_concurrently(std::array{&apart, &apart});
  EXPECT_EQ(orders(), (Words{"10", "starts 1", "joins 2"}));
}

TEST_F(CudaOverlap, ConcurrentLaunchesJoinTheFirstWithAFewMoreBlocks) {
  queue.dispatch(in_place);
  queue.dispatch_concurrently(std::array{&in_place, &in_place, &in_place});
  queue.dispatch(in_place);
  EXPECT_EQ(orders(), (Words{"10", "waits starts 10", "joins starts 12", "joins 12", "waits 10"}));
}

TEST_F(CudaOverlap, ALaunchAtTheGridsLimitOrWithStagedBytesDoesNotJoin) {
  BoundLaunch tall(pipeline, {buffer, buffer}, {1, 65535}, 1);
  BoundLaunch staged(pipeline, {Argument::of(std::array<int, 500>{}), buffer}, 1, 1);
  queue.dispatch_concurrently(std::array{&in_place, &tall, &staged});
  EXPECT_EQ(orders(), (Words{"starts 10", "waits starts 65535", "1"}));
}

TEST_F(CudaOverlap, NothingOverlapsOnAnAdoptedStream) {
  Queue::on_cuda_stream(gpu, nullptr).dispatch_concurrently(std::array{&in_place, &in_place});
  EXPECT_EQ(orders(), (Words{"10", "10"}));
}

TEST_F(CudaOverlap, ALaunchJoinsNoOtherThreadsLaunch) {
  const auto give = [&](std::uint32_t width) {
    BoundLaunch launch(pipeline, {buffer, buffer}, width, width);
    for (int round = 0; round < 20000; ++round) queue.dispatch_concurrently(std::array{&launch, &launch});
  };
  std::jthread other(give, 2);
  give(1);
  other.join();
  const std::vector<stand_in::Launch>& launches = state().launches;
  const auto mixes = [](const stand_in::Launch& first, const stand_in::Launch& second) {
    return second.grid[0] == 2 && first.block != second.block;
  };
  EXPECT_TRUE(std::ranges::adjacent_find(launches, mixes) == launches.end());
}

TEST(CudaOverlapOnOtherGpus, OlderOnesHaveNoneAndOnNewerOnesNoLaunchJoins) {
  for (const auto& [capability, second] : {std::pair{80, "1"}, std::pair{100, "waits 1"}}) {
    in_new_process([=] {
      state() = {.capability = capability};
      const Device gpu = Device::open(DeviceId::cuda());
      const Buffer buffer(gpu, 4);
      BoundLaunch launch({gpu, parse(copy_kernel), "k"}, {buffer, buffer}, 1, 1);
      Queue(gpu).dispatch_concurrently(std::array{&launch, &launch});
      return testing::AssertionResult(orders() == Words{"1", second});
    });
  }
}

}  // namespace
}  // namespace galvan::test
