#include <array>
#include <numeric>
#include <random>

#include "device_test.h"

namespace galvan::test {
namespace {

using Uints = std::vector<std::uint32_t>;

// The rounds of delay leave the value as it is, which no compiler knows.
constexpr std::string_view mix_source = R"(
  kernel void k(device uint* cells, constant uint4& places, constant uint2& delay,
                uint i [[thread_position_in_grid]], uint count [[threads_per_grid]]) {
    uint noise = i;
    for (uint round = 0; round < delay.x; ++round) noise = noise * noise + round;
    const uint j = i ^ (noise & delay.y);
    cells[places.z + i] = cells[places.x + count - 1 - j] * 3 + cells[places.y + j] + places.w;
  })";

constexpr std::string_view tally_source = R"(
  kernel void k(device atomic_uint* total, uint3 at [[thread_position_in_grid]]) {
    atomic_fetch_add_explicit(total, 1 + at.x + 10 * at.y + 100 * at.z, memory_order_relaxed);
  })";

template <typename T>
void bind_value(BoundLaunch& launch, std::size_t position, const T& value) {
  launch.bind_bytes(position, std::as_bytes(std::span(value)));
}

GALVAN_DEVICE_SUITE(ConcurrentLaunches);

TEST_P(ConcurrentLaunches, AllStartAfterEarlierWorkAndEndBeforeLaterWork) {
  constexpr std::uint32_t width = 512;
  constexpr std::uint32_t rows = 4;
  Uints expected(std::size_t{2} * rows * width);
  std::iota(expected.begin(), expected.end(), 0);
  const Buffer cells = Buffer::from(device(), expected);
  std::vector<BoundLaunch> launches(rows, BoundLaunch(pipeline(mix_source)));
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  // Each step reads one half of the cells, and writes some rows of the other.
  for (std::uint32_t step = 0; step < 100; ++step) {
    const std::uint32_t from = step % 2 * rows;
    std::vector<BoundLaunch*> chosen;
    for (std::uint32_t row = 0, count = 1 + below(rows); row < count; ++row) {
      const std::array places = {(from + below(rows)) * width, (from + below(rows)) * width,
                                 (rows - from + row) * width, step};
      BoundLaunch& launch = *chosen.emplace_back(&launches[row]);
      launch.bind(0, cells);
      bind_value(launch, 1, places);
      bind_value(launch, 2, std::array{below(2) * 5000, 0U});
      const std::uint32_t threads = below(8) == 0 ? 0 : width;
      launch.set_threads(threads, 64);
      for (std::uint32_t i = 0; i < threads; ++i)
        expected[places[2] + i] = expected[places[0] + width - 1 - i] * 3 + expected[places[1] + i] + step;
    }
    queue.dispatch_concurrently(chosen);
  }
  EXPECT_EQ(cells.read<std::uint32_t>(), expected);
}

TEST_P(ConcurrentLaunches, SeeNoOldCopyOfWhatEarlierWorkReadAndThenWrote) {
  constexpr std::uint32_t groups = 528;
  constexpr std::uint32_t rounds = 50;
  const Library library = parse(R"(
    #include <metal_stdlib>
    using namespace metal;
    kernel void raise(device uint* value, device atomic_uint* arrived, uint count [[threads_per_grid]]) {
      const uint old = *value;
      if (atomic_fetch_add_explicit(arrived, 1 + old / 1000, memory_order_relaxed) % count == count - 1) *value = old + 1;
    }
    kernel void rest(device uint* spare) { *spare = 1; }
    kernel void sum(device const uint* value, device uint* sums, uint i [[thread_position_in_grid]]) {
      sums[i] += *value;
    })");
  const Buffer value(device(), 4);
  const Buffer sums(device(), groups * sizeof(std::uint32_t));
  BoundLaunch raise({device(), library, "raise"}, {value, Buffer(device(), 4)}, groups, 1);
  BoundLaunch rest({device(), library, "rest"}, {Buffer(device(), 4)}, 1, 1);
  BoundLaunch sum({device(), library, "sum"}, {value, sums}, groups, 1);
  // Held back, the launches reach the device close together.
  const SharedEvent start;
  queue.wait_for(start, 1);
  for (std::uint32_t round = 0; round < rounds; ++round) {
    queue.dispatch(raise);
    queue.dispatch_concurrently(std::array{&rest, &sum});
  }
  start.signal(1);
  EXPECT_EQ(sums.read<std::uint32_t>(), Uints(groups, rounds * (rounds + 1) / 2));
}

TEST_P(ConcurrentLaunches, EachRunsItsOwnGridOnceAlsoInARecording) {
  const Buffer total(device(), 4);
  const Pipeline tally = pipeline(tally_source);
  BoundLaunch wide(tally, {total}, {5, 1, 1}, 2);
  BoundLaunch high(tally, {total}, {1, 3, 2}, 1);
  BoundLaunch deep(tally, {total}, {2, 1, 3}, 1);
  const auto give = [&](const Queue& to) {
    to.dispatch_concurrently(std::array{&wide, &high, &deep, &wide});
  };
  give(queue);
  EXPECT_EQ(total.read<std::uint32_t>(), Uints{15 + 366 + 609 + 15});
  queue.replay(Recording(device(), give));
  EXPECT_EQ(total.read<std::uint32_t>(), Uints{2 * 1005});
}

TEST_P(ConcurrentLaunches, NoneRunsIfOneDoesNotFit) {
  const Buffer total(device(), 4);
  BoundLaunch whole(pipeline(tally_source), {total}, 1, 1);
  BoundLaunch unbound(whole.pipeline());
  EXPECT_TRUE(fails([&] { queue.dispatch_concurrently(std::array{&whole, &unbound}); },
                    ErrorKind::invalid_dispatch, {"'total'", "has no argument"}));
  queue.dispatch_concurrently({});
  EXPECT_EQ(total.read<std::uint32_t>(), Uints{0});
}

}  // namespace
}  // namespace galvan::test
