#include "runtime/device_test.h"

namespace galvan::test {
namespace {

GALVAN_DEVICE_SUITE(Pools);

TEST_P(Pools, ReuseMemoryOfAboutTheSameSizeAndZeroIt) {
  for (const Storage storage : {Storage::device, Storage::shared}) {
    device().release_pool();
    const PoolStatistics before = device().pool_statistics();
    Buffer::from(device(), std::vector<char>(100'000, 7), {.storage = storage});
    EXPECT_GE(device().pool_statistics().idle_bytes, 100'000);

    const Buffer larger(device(), 200'000, {.storage = storage});
    const Buffer similar(device(), 99'001, {.storage = storage});
    EXPECT_EQ(similar.read<char>(), std::vector<char>(99'001, 0));
    const PoolStatistics after = device().pool_statistics();
    EXPECT_EQ(after.idle_bytes, 0);
    EXPECT_EQ(after.hits, before.hits + 1);
    EXPECT_EQ(after.misses, before.misses + 2);
  }
}

TEST_P(Pools, KeepTheTwoStoragesApart) {
  device().release_pool();
  Buffer::from(device(), std::vector<char>(1000));
  const std::uint64_t hits = device().pool_statistics().hits;
  const Buffer shared(device(), 1000, {.storage = Storage::shared});
  EXPECT_EQ(device().pool_statistics().hits, hits);
}

TEST_P(Pools, AreReleasedAndLeaveLiveBuffersAlone) {
  const Buffer live = Buffer::from(device(), std::vector{1, 2, 3});
  queue.fill(Buffer(device(), 5000), 1);
  queue.record().wait();
  device().release_pool();
  EXPECT_EQ(device().pool_statistics().idle_bytes, 0);
  EXPECT_EQ(live.read<int>(), (std::vector{1, 2, 3}));
}

class CpuPool : public testing::Test {
 protected:
  void SetUp() override { cpu.release_pool(); }
  void TearDown() override { cpu.release_pool(); }

  const Device cpu = Device::open("cpu");
};

TEST_F(CpuPool, DoesNotReuseWhatQueuedWorkUses) {
  const Queue queue(cpu);
  const Gate gate(queue);
  queue.fill(Buffer(cpu, 4000), 7);
  const Buffer fresh(cpu, 4000);
  gate.open();
  queue.synchronize();
  EXPECT_EQ(fresh.read<char>(), std::vector<char>(4000, 0));

  const std::uint64_t hits = cpu.pool_statistics().hits;
  const Buffer reused(cpu, 4000);
  EXPECT_EQ(cpu.pool_statistics().hits, hits + 1);
}

// The memory is never touched, so it costs nothing.
TEST_F(CpuPool, KeepsAtMostAnEighthOfTheWorkingSetAndKnowsThePeak) {
  const std::uint64_t limit = cpu.recommended_working_set() / 8;
  {
    const std::vector<Buffer> buffers = {{cpu, limit / 4 * 3}, {cpu, limit / 2}, {cpu, limit + 1}};
  }
  const PoolStatistics statistics = cpu.pool_statistics();
  EXPECT_GE(statistics.idle_bytes, limit / 2);
  EXPECT_LE(statistics.idle_bytes, limit);
  EXPECT_GE(statistics.peak_allocated_bytes, 2 * limit);
}

}  // namespace
}  // namespace galvan::test
