// Accesses outside a launch's memory, on the CPU.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <thread>

#include "device_test.h"

namespace galvan::test {
namespace {

using Ints = std::vector<std::int32_t>;

/// 1, 2, 3 and so on, in one page that has none beside it.
class LonePage {
 public:
  LonePage() {
    mprotect(values().data(), size_, PROT_READ | PROT_WRITE);
    std::iota(values().begin(), values().end(), 1);
  }
  ~LonePage() { munmap(mapping_, 3 * size_); }

  std::span<std::int32_t> values() const {
    return {reinterpret_cast<std::int32_t*>(static_cast<std::byte*>(mapping_) + size_),
            size_ / sizeof(std::int32_t)};
  }

 private:
  std::size_t size_ = sysconf(_SC_PAGESIZE);
  void* mapping_ = mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

class CpuStrays : public testing::Test {
 protected:
  Pipeline pipeline(const std::string& source) const { return {cpu, parse(source), "k"}; }

  void launch(const Pipeline& kernel, const std::vector<Argument>& arguments, Size threads,
              const DispatchOptions& options = {}) const {
    queue.dispatch_threads(kernel, arguments, threads, 64, options);
    queue.synchronize();
  }

  const Device cpu = Device::open(DeviceId::cpu());
  const Queue queue{cpu};
};

constexpr std::int64_t distances[] = {1, 37, -1, -37, 1 << 20, 1L << 30, 1L << 32, -(1L << 45)};

TEST_F(CpuStrays, AWriteFailsTheLaunchAndChangesNothingOutsideItsSlice) {
  constexpr std::size_t count = 128;
  // With `far` at 0, each writes the first and the last element and no further.
  for (const std::string body : {
           "y[i + far] = -1;",
           "y[127 - i + far] = -1;",
           "y[i % 4 * 32 + i / 4 + far] = -1;",
           "y[index[i] + far] = -1;",
           "if (i == 0 || i == 127) y[i + far] = -1;",
           "if (i == 5) { y[far] = -1; y[127 + far] = -1; }",
           "if (i < 32) ((device packed_int4*)(y + far))[i] = -1;",
           "for (device int* p = y + far + i % 2; p < y + far + 128 && i < 2; p += 2) *p = -1;",
           "atomic_store_explicit((device atomic_int*)y + i + far, -1, memory_order_relaxed);",
           "atomic_fetch_or_explicit((device atomic_int*)y + index[i] + far, -1, memory_order_relaxed);",
           "struct Row { int v[64]; }; if (i < 2) ((device Row*)(y + far))[i] = *(const device Row*)index;",
           "(index[i] < 0 ? index : y)[i + far] = -1;",
           "if (i < 64) simdgroup_store(simdgroup_float8x8(1), (device float*)y + far + i / 32 * 64, 8);",
       }) {
    SCOPED_TRACE(body);
    const Pipeline kernel = pipeline(
        "kernel void k(device int* y, device int* index, constant long& far, "
        "uint i [[thread_position_in_grid]]) {\n" +
        body + "}");
    const Buffer index =
        Buffer::from(cpu, tabulate<std::int32_t>(count, [](std::size_t i) { return i * 5 % count; }));
    const Buffer whole(cpu, 3 * count * sizeof(std::int32_t));
    const Buffer y = whole.slice(count * sizeof(std::int32_t), count * sizeof(std::int32_t));
    for (const std::int64_t far : distances) {
      EXPECT_TRUE(fails([&] { launch(kernel, {y, index, far}, count); }, ErrorKind::device_fault,
                        {"kernel 'k'", "test.metal:2", "parameter 'y' (buffer 0, 512 bytes)"}))
          << far;
    }
    launch(kernel, {y, index, std::int64_t{0}}, count);
    const Ints after = whole.read<std::int32_t>();
    EXPECT_EQ(Ints(after.begin(), after.begin() + count), Ints(count));
    EXPECT_EQ(Ints(after.end() - count, after.end()), Ints(count));
    EXPECT_NE(after[2 * count - 1], 0);
  }
}

TEST_F(CpuStrays, AWriteToThreadgroupMemoryNamesItsVariableOrParameter) {
  const Pipeline kernel = pipeline(R"(
    kernel void k(device int* y, constant int2& far, threadgroup int* given, uint i [[thread_position_in_grid]]) {
      threadgroup int own[64];
      own[i + far.x] = 1;
      given[i + far.y] = 2;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      y[i] = own[63 - i] + given[63 - i];
    })");
  const Buffer y(cpu, 256);
  const auto run = [&](std::array<int, 2> far) {
    launch(kernel, {y, Argument::of(far), ThreadgroupMemory{256}}, 64);
  };
  EXPECT_TRUE(fails([&] { run({1, 0}); }, ErrorKind::device_fault, {":4", "variable 'own'"}));
  EXPECT_TRUE(fails([&] { run({0, -1}); }, ErrorKind::device_fault,
                    {":5", "parameter 'given' (threadgroup 0, 256 bytes)"}));
  run({0, 0});
  EXPECT_EQ(y.read<std::int32_t>(), Ints(64, 3));
}

TEST_F(CpuStrays, AStoredPointerReachesOnlyTheBuffersThatTheLaunchNames) {
  for (const std::string row : {"0", "i % 2"}) {
    const Pipeline kernel = pipeline("#define ROW " + row + R"(
      struct Rows { device int* row[2]; };
      kernel void k(constant Rows& rows, constant int& far, uint i [[thread_position_in_grid]]) {
        rows.row[ROW][i + far] = rows.row[ROW][i + 1000000] + 7;
      })");
    const Buffer whole(cpu, 1024);
    const Buffer y = whole.slice(256, 256);
    const std::array addresses{y.device_address(), y.device_address()};
    const auto run = [&](int far, const DispatchOptions& options) {
      launch(kernel, {Argument::of(addresses), far}, 64, options);
    };
    EXPECT_TRUE(fails([&] { run(0, {}); }, ErrorKind::device_fault, {"indirect buffers"}));
    EXPECT_TRUE(fails([&] { run(1, {{y}}); }, ErrorKind::device_fault, {"indirect buffers"}));
    run(0, {{y}});
    EXPECT_EQ(whole.read<std::int32_t>(),
              tabulate<std::int32_t>(256, [](std::size_t i) { return i / 64 == 1 ? 7 : 0; }));
  }
}

TEST_F(CpuStrays, AFailureIsThrownOnceByTheFirstWaitThatCoversIt) {
  const Pipeline fill =
      pipeline("kernel void k(device int* y, uint i [[thread_position_in_grid]]) { y[i] = 1; }");
  const Buffer small(cpu, 4);
  const Buffer large(cpu, 4000);
  queue.dispatch_threads(fill, {large}, 1000, 64);
  const Event before = queue.record();
  queue.dispatch_threads(fill, {small}, 1000, 64);
  for (const Event end = queue.record(); !end.is_done();) std::this_thread::yield();
  before.wait();
  // Allocating forgets work that has ended.
  const Buffer other(cpu, 4);
  EXPECT_TRUE(fails([&] { small.read<std::int32_t>(); }, ErrorKind::device_fault, {"'y'"}));
  queue.synchronize();
  EXPECT_EQ(large.read<std::int32_t>(), Ints(1000, 1));
}

TEST_F(CpuStrays, AReadGivesZeroForJustTheBytesThatAreOutside) {
  constexpr std::size_t threads = 128;
  struct Case {
    std::string read;
    std::int64_t (*index)(std::int64_t i);
  };
  const Case cases[] = {
      {"x[at + i]", [](std::int64_t i) { return i; }},
      {"x[at]", [](std::int64_t) { return std::int64_t{0}; }},
      {"x[at + 3 * i]", [](std::int64_t i) { return 3 * i; }},
      {"x[at + index[i]]", [](std::int64_t i) { return i * 5 % 128; }},
      {"x[at + i / 8 * index[4] + i % 8]", [](std::int64_t i) { return i / 8 * 20 + i % 8; }},
      {"x[at + i % index[20]]", [](std::int64_t i) { return i % 100; }},
      {"i % 3 ? x[at + i] : x[at]", [](std::int64_t i) { return i % 3 != 0 ? i : 0; }},
      {"(index[i] < 0 ? index : x)[at + i]", [](std::int64_t i) { return i; }},
      {"int4(((const device packed_int4*)(x + at))[i / 4])[i % 4]", [](std::int64_t i) { return i; }},
      {"atomic_load((const device atomic_int*)x + at + i)", [](std::int64_t i) { return i; }},
      {"atomic_load((const device atomic_int*)x + at)", [](std::int64_t) { return std::int64_t{0}; }},
  };
  const LonePage page;
  const auto size = static_cast<std::int64_t>(page.values().size());
  const Buffer x = Buffer::wrap(cpu, page.values().data(), page.values().size_bytes());
  const Buffer index =
      Buffer::from(cpu, tabulate<std::int32_t>(threads, [](std::size_t i) { return i * 5 % 128; }));
  const Buffer y(cpu, threads * sizeof(std::int32_t));
  for (const Case& each : cases) {
    const Pipeline kernel = pipeline(
        "kernel void k(device int* y, const device int* x, const device int* index, "
        "constant long& at, uint i [[thread_position_in_grid]]) { y[i] = " +
        each.read + "; }");
    for (const std::int64_t at : {std::int64_t{0}, std::int64_t{-41}, size - 41, size - 1, size + 300}) {
      launch(kernel, {y, x, index, at}, threads);
      EXPECT_EQ(y.read<std::int32_t>(),
                tabulate<std::int32_t>(threads,
                                       [&](std::size_t i) {
                                         const std::int64_t place =
                                             at + each.index(static_cast<std::int64_t>(i));
                                         return 0 <= place && place < size ? place + 1 : 0;
                                       }))
          << each.read << " at " << at;
    }
    for (const std::int64_t far : distances) launch(kernel, {y, x, index, far * 1001}, threads);
  }
}

TEST_F(CpuStrays, EachOfManyStrayReadsKeepsItsOwnBytes) {
  constexpr int count = 64;
  constexpr int reads = 70;
  std::string body;
  for (int read = 0; read < reads; ++read) body += "sum = 3 * sum ^ x[i + at[" + std::to_string(read) + "]];";
  Ints x(count);
  Ints at(reads);
  std::iota(x.begin(), x.end(), 1);
  Ints expected(count);
  for (int read = 0; read < reads; ++read) {
    at[read] = 33 + read * 7 % 31;
    for (int i = 0; i < count; ++i)
      expected[i] = static_cast<int>(3U * expected[i] ^ (i + at[read] < count ? x[i + at[read]] : 0U));
  }
  const Buffer y(cpu, sizeof(int) * count);
  launch(pipeline("kernel void k(device const uint* x, constant uint* at, device uint* y,"
                  "              uint i [[thread_position_in_grid]]) { uint sum = 0;" +
                  body + "y[i] = sum; }"),
         {Buffer::from(cpu, x), Buffer::from(cpu, at), y}, count);
  EXPECT_EQ(y.read<std::int32_t>(), expected);
}

TEST_F(CpuStrays, ATileMayHangOverTheEndOfItsBuffer) {
  const LonePage page;
  const std::span<std::int32_t> last = page.values().last(20);
  std::ranges::fill(last, std::bit_cast<std::int32_t>(2.0F));
  const Buffer y(cpu, 64 * sizeof(float));
  launch(pipeline(R"(kernel void k(device float* y, const device float* x) {
           simdgroup_float8x8 tile;
           simdgroup_load(tile, x, 8);
           simdgroup_multiply(tile, simdgroup_float8x8(1), tile);
           simdgroup_store(tile, y, 8);
         })"),
         {y, Buffer::wrap(cpu, last.data(), last.size_bytes())}, 32);
  EXPECT_EQ(y.read<float>(), tabulate<float>(64, [](std::size_t i) { return i < 20 ? 2 : 0; }));
}

TEST_F(CpuStrays, ReadsOfOtherMemoryAreHarmlessToo) {
  const Pipeline kernel = pipeline(R"(
    constant int table[4] = {1, 2, 3, 4};
    kernel void k(device int* y, constant long& far, constant long* values, uint i [[thread_position_in_grid]]) {
      threadgroup int shared[64];
      shared[i] = 1;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      y[i] = shared[63 - i];
      y[64 + i] = shared[far + i] + table[far] + values[far] + *(const device int*)(values[0] + far);
    })");
  const Buffer y(cpu, 512);
  for (const std::int64_t far : distances) {
    launch(kernel, {y, far * 1001, std::int64_t{0}}, 64);
    EXPECT_EQ(y.slice(0, 256).read<std::int32_t>(), Ints(64, 1));
  }
}

}  // namespace
}  // namespace galvan::test
