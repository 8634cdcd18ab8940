#include <cmath>

#include "device_test.h"
#include "support/temporary_folder.h"

namespace galvan::test {
namespace {

template <typename Bits>
Bits stored(Number number, DType dtype) {
  Bits bits{};
  number.store(dtype, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

TEST(Numbers, KeepEveryBitOfAnInteger) {
  EXPECT_EQ(stored<std::uint64_t>(Number::parse("18446744073709551615"), DType::uint64), UINT64_MAX);
  EXPECT_EQ(stored<std::int64_t>(Number::parse("-9223372036854775807"), DType::int64), -INT64_MAX);
  EXPECT_EQ(stored<std::uint8_t>(Number::parse("0xFF"), DType::uint8), 255);
  EXPECT_EQ(stored<std::int16_t>(Number::parse("+1e3"), DType::int16), 1000);
  EXPECT_TRUE(stored<bool>(Number::parse("True"), DType::boolean));
}

TEST(Numbers, RoundOnceToTheNearestEvenFloat) {
  EXPECT_EQ(stored<std::uint16_t>(1 + 0x1p-11, DType::float16), 0x3C00);
  EXPECT_EQ(stored<std::uint16_t>(1 + 0x1p-11 + 0x1p-40, DType::float16), 0x3C01);
  EXPECT_EQ(stored<std::uint16_t>(1 + 0x1p-8, DType::bfloat16), 0x3F80);
  EXPECT_EQ(stored<std::uint16_t>(1 + 0x1p-8 + 0x1p-40, DType::bfloat16), 0x3F81);
  EXPECT_EQ(stored<std::uint16_t>(-0x1.8p-133, DType::bfloat16), 0x8002);
  EXPECT_EQ(stored<std::uint16_t>(Number::parse("-inf"), DType::bfloat16), 0xFF80);
  EXPECT_EQ(stored<std::uint32_t>(Number::parse("-0"), DType::float32), 0x80000000);
  EXPECT_TRUE(std::isnan(stored<float>(Number::parse("nan"), DType::float32)));
}

TEST(Numbers, RefuseWhatDoesNotFit) {
  const std::vector<std::pair<Number, DType>> misfits = {
      {-1, DType::uint32},  {128, DType::int8},      {2.5, DType::int32},    {0x1p63, DType::int64},
      {NAN, DType::uint64}, {65520, DType::float16}, {1e39, DType::float32}, {3.4e38, DType::bfloat16}};
  for (const auto& misfit : misfits) {
    EXPECT_TRUE(fails([&] { stored<std::uint64_t>(misfit.first, misfit.second); },
                      ErrorKind::invalid_argument, {"does not fit", to_string(misfit.second)}));
  }
  for (const char* text : {"", "1.5.2", "ten", "1 2", "--1", "0x"}) {
    EXPECT_TRUE(fails([&] { Number::parse(text); }, ErrorKind::invalid_argument, {"is not a number"}));
  }
}

TEST(Libraries, NameTheFileThatCannotBeRead) {
  const TemporaryFolder folder;
  EXPECT_TRUE(fails([&] { Library::from_file(folder.path() / "none.metal"); }, ErrorKind::io,
                    {"none.metal", "No such file"}));
  EXPECT_TRUE(fails([&] { Library::from_file(folder.path()); }, ErrorKind::io, {"Is a directory"}));
}

TEST(Libraries, SuggestAKernelForAnUnknownName) {
  EXPECT_TRUE(fails([] { parse(saxpy_source).kernel("daxpy"); }, ErrorKind::invalid_argument,
                    {"test.metal has no kernel 'daxpy'", "saxpy"}));
  std::string many = "kernel void softmax() {}";
  for (char letter = 'a'; letter <= 'z'; ++letter) many += std::string("kernel void ") + letter + "() {}";
  EXPECT_TRUE(fails([&] { parse(many).kernel("sofmax"); }, ErrorKind::invalid_argument,
                    {"the nearest of 27 is 'softmax'"}));
}

TEST(Libraries, RefuseTargetsThatTheyCannotEmit) {
  const Library library = parse(saxpy_source);
  EXPECT_TRUE(
      fails([&] { library.emit("saxpy", "z80"); }, ErrorKind::invalid_argument, {"unknown target 'z80'"}));
}

int result_of(const Library& library, std::string_view kernel) {
  const Device cpu = Device::open("cpu");
  const Buffer out(cpu, sizeof(int));
  Queue(cpu).dispatch_threads(Pipeline(cpu, library, kernel), {out}, 1, 1);
  return out.read<int>().front();
}

TEST(Libraries, FromTheCacheKeepTheIncludesThatTheyWereMadeWith) {
  const TemporaryFolder folder;
  folder.write("edited.h", "#define A 1");
  folder.write("headers/removed.h", "#define B 20");
  const auto file = folder.write("main.metal", R"(
    #include "edited.h"
    #include "removed.h"
    kernel void k(device int* out) { *out = A + B; })");
  const CompileOptions options{.include_paths = {folder.path() / "headers"}};
  Library::from_file(file, options);

  std::optional<Library> cached;
  ASSERT_EQ(log_of("debug", [&] { cached = Library::from_file(file, options); }), "");
  folder.write("edited.h", "#define A 2");
  std::filesystem::remove_all(folder.path() / "headers");
  EXPECT_EQ(result_of(*cached, "k"), 21);
}

}  // namespace
}  // namespace galvan::test
