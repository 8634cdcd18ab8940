// Long runs of narrow loads in a loop, which a back end may take from the aligned vectors around them.
#include <cstdint>
#include <string>

#include "support/kernel_test.h"

namespace galvan::test {
namespace {

constexpr unsigned threads = 16;
constexpr unsigned rounds = 3;

/// Fields with no gaps: `b` is a byte, `s` a short and `h` a half.
struct Record {
  std::string fields;
  bool is_read_backwards = false;

  std::size_t offset_of(std::size_t field) const {
    std::size_t offset = 0;
    for (const char kind : fields.substr(0, field)) offset += kind == 'b' ? 1 : 2;
    return offset;
  }
  unsigned bytes() const { return offset_of(fields.size()); }
  unsigned alignment() const { return bytes() == fields.size() ? 1 : 2; }
  std::size_t field_at(std::size_t turn) const { return is_read_backwards ? fields.size() - 1 - turn : turn; }

  std::string source() const {
    std::string text = R"(
      kernel void k(device const uchar* x, device uint* out, constant uint& first, constant uint& stride,
                    constant uint& rounds, uint i [[thread_position_in_grid]]) {
        uint sum = 0;
        for (uint round = 0; round < rounds; ++round) {
          device const uchar* p = x + first + (i + 16 * round) * stride;
    )";
    for (std::size_t turn = 0; turn < fields.size(); ++turn) {
      const char kind = fields[field_at(turn)];
      const std::string at = "(p + " + std::to_string(offset_of(field_at(turn))) + ")";
      text += "sum = 31 * sum + ";
      if (kind == 'b') text += "*" + at + ";\n";
      if (kind == 's') text += "*(device const short*)" + at + ";\n";
      if (kind == 'h') text += "as_type<uint>(float(*(device const half*)" + at + "));\n";
    }
    return text + "} out[i] = sum; }";
  }

  std::uint32_t fold(std::uint32_t sum, const std::uint8_t* start) const {
    for (std::size_t turn = 0; turn < fields.size(); ++turn) {
      const char kind = fields[field_at(turn)];
      const std::uint8_t* at = start + offset_of(field_at(turn));
      const std::uint16_t bits = kind == 'b' ? at[0] : at[0] | at[1] << 8;
      const float half = std::bit_cast<Half>(bits);
      sum = 31 * sum + (kind == 'h' ? std::bit_cast<std::uint32_t>(half) : static_cast<std::int16_t>(bits));
    }
    return sum;
  }
};

class UnalignedRuns : public KernelTest {
 protected:
  /// The last record ends with the buffer. With `overlaps`, the loads cannot be taken for read-only.
  static void check(const Record& record, bool overlaps = false) {
    const Kernel kernel = compile(record.source());
    const unsigned step = record.alignment();
    for (unsigned first = 0; first < 16; first += step) {
      // An odd number of steps gives the lanes all offsets at once.
      const unsigned stride = first % 3 == 0 ? record.bytes() : (record.bytes() / step | 1) * step;
      auto x = random_values<std::uint8_t>(first + (threads * rounds - 1) * stride + record.bytes(), 0, 256,
                                           first + 1);
      // No half is a NaN, whose bits a conversion may change.
      for (std::size_t high = 1; high < x.size(); high += 2) {
        if (record.fields.find('h') != std::string::npos && (x[high] & 0x7C) == 0x7C) x[high] ^= 4;
      }
      const auto expected = tabulate<std::uint32_t>(threads, [&](std::size_t i) {
        std::uint32_t sum = 0;
        for (unsigned round = 0; round < rounds; ++round)
          sum = record.fold(sum, &x[first + (i + threads * round) * stride]);
        return sum;
      });
      const unsigned front = overlaps ? 4 * threads : 0;
      x.insert(x.begin(), front, 0);
      const Buffer in = Buffer::from(device(), x);
      const Buffer out = overlaps ? in.slice(0, front) : Buffer(device(), 4 * threads);
      kernel({.threads = threads, .group = threads}, in, out, front + first, stride, rounds);
      ASSERT_EQ(out.read<std::uint32_t>(), expected) << record.fields << " from byte " << first;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, UnalignedRuns, testing::ValuesIn(executors()), testing::PrintToStringParamName());

TEST_P(UnalignedRuns, OfBytes) {
  for (const unsigned count : {8, 15, 17, 18, 32, 40})
    check({.fields = std::string(count, 'b'), .is_read_backwards = count % 3 == 0});
}

TEST_P(UnalignedRuns, OfShortsAndHalves) {
  check({.fields = std::string(8, 's')});
  check({.fields = std::string(9, 'h'), .is_read_backwards = true});
  check({.fields = std::string(10, 's')});
  check({.fields = std::string(40, 'h')});
}

TEST_P(UnalignedRuns, OfMixedFields) {
  check({.fields = "h" + std::string(16, 'b')});
  check({.fields = "bbshbbbbssbbhbb", .is_read_backwards = true});
}

TEST_P(UnalignedRuns, InABufferThatIsAlsoWritten) {
  check({.fields = std::string(19, 'b')}, /*overlaps=*/true);
}

}  // namespace
}  // namespace galvan::test
