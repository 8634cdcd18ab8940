#include <algorithm>
#include <random>

#include "device_test.h"

namespace galvan::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes noise(std::size_t size, std::mt19937& random) {
  return tabulate<std::uint8_t>(size, [&](std::size_t) { return random(); });
}

GALVAN_DEVICE_SUITE(ByteRanges);

TEST_P(ByteRanges, MayStartAndEndAnywhere) {
  constexpr std::size_t half = 23;
  std::mt19937 random(1);
  std::vector<Bytes> expected = {noise(2 * half, random), noise(2 * half, random), noise(2 * half, random)};
  const std::vector buffers = {Buffer::from(device(), expected[0]), Buffer::from(device(), expected[1]),
                               Buffer::from(device(), expected[2], {.storage = Storage::shared})};
  for (int round = 0; round < 400; ++round) {
    const std::size_t size = 1 + random() % 12;
    const std::size_t from = random() % 3;
    const std::size_t to = random() % 3;
    // In different halves, so that a copy within one buffer does not overlap.
    const std::size_t from_offset = round % 2 * half + random() % (half - size + 1);
    const std::size_t to_offset = (1 - round % 2) * half + random() % (half - size + 1);
    const Buffer target = buffers[to].slice(to_offset, size);
    Bytes bytes(&expected[from][from_offset], &expected[from][from_offset] + size);
    switch (random() % 4) {
      case 0:
        ASSERT_EQ(buffers[from].slice(from_offset, size).read<std::uint8_t>(), bytes) << "round " << round;
        continue;
      case 1:
        queue.copy(buffers[from].slice(from_offset, size), target);
        break;
      case 2:
        bytes.assign(size, random() % 3 * 0x55);
        queue.fill(target, bytes[0]);
        break;
      default:
        target.write(bytes = noise(size, random));
    }
    std::ranges::copy(bytes, &expected[to][to_offset]);
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) EXPECT_EQ(buffers[i].read<std::uint8_t>(), expected[i]);
}

TEST_P(ByteRanges, MayBeLong) {
  constexpr std::size_t size = (16 << 20) + 1001;
  std::mt19937 random(2);
  const Bytes period = noise(251, random);
  Bytes expected(size + 3, 7);
  for (std::size_t at = 2; at + period.size() <= size; at += period.size())
    std::ranges::copy(period, &expected[at]);

  const Buffer from(device(), size + 1);
  const Buffer to(device(), size + 3);
  from.slice(1).write(std::span(expected).subspan(2, size));
  queue.fill(to, 7);
  queue.copy(from.slice(1), to.slice(2));
  EXPECT_TRUE(to.read<std::uint8_t>() == expected);
}

}  // namespace
}  // namespace galvan::test
