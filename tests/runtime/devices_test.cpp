#include <algorithm>
#include <set>
#include <sstream>
#include <unordered_set>

#include "device_test.h"

namespace galvan::test {
namespace {

TEST(DeviceIds, DefaultToTheCpu) {
  EXPECT_EQ(DeviceId(), DeviceId::cpu());
}

TEST(DeviceIds, PrintAndParse) {
  const std::map<std::string, DeviceId> ids = {{"CPU", DeviceId::cpu()},
                                               {"CUDA:0", DeviceId::cuda()},
                                               {"Metal:1", DeviceId::metal(1)},
                                               {"ROCm:12", DeviceId::rocm(12)},
                                               {"WebGPU", DeviceId::webgpu()}};
  for (const auto& [name, id] : ids) {
    EXPECT_EQ(to_string(id), name);
    EXPECT_EQ((std::ostringstream() << id).str(), name);
    EXPECT_EQ(DeviceId::parse(name), id);
    EXPECT_EQ(id.to_json(), '"' + name + '"');
    EXPECT_EQ(DeviceId::from_json(id.to_json()), id);
  }
}

TEST(DeviceIds, ParseInAnyCaseWithTheIndexOptional) {
  EXPECT_EQ(DeviceId::parse("cuda"), DeviceId::cuda(0));
  EXPECT_EQ(DeviceId::parse(" mEtAl:2 "), DeviceId::metal(2));
  EXPECT_EQ(DeviceId::parse("cpu:0"), DeviceId::cpu());
}

TEST(DeviceIds, RejectOtherText) {
  for (const char* text :
       {"", "tpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:4294967296", "cpu:1", ":0", "auto"}) {
    EXPECT_TRUE(
        fails([&] { DeviceId::parse(text); }, ErrorKind::invalid_argument, {text, "expected CPU, CUDA:N"}));
  }
  EXPECT_TRUE(fails([] { DeviceId::from_json("3"); }, ErrorKind::invalid_argument, {"a string such as"}));
}

TEST(DeviceIds, TellTheirKindAndIndex) {
  EXPECT_TRUE(DeviceId::cpu().is_cpu() && !DeviceId::cpu().is_gpu());
  EXPECT_TRUE(DeviceId::cuda().is_cuda() && DeviceId::cuda().is_gpu() && !DeviceId::cuda().is_metal());
  EXPECT_TRUE(DeviceId::metal().is_metal() && !DeviceId::metal().is_cuda());
  EXPECT_TRUE(DeviceId::webgpu().is_gpu());
  EXPECT_EQ(DeviceId::rocm(3).index(), 3U);
  EXPECT_EQ(DeviceId::cpu().index(), std::nullopt);
  EXPECT_EQ(DeviceId::webgpu().index(), std::nullopt);
}

TEST(DeviceIds, ServeAsKeys) {
  const auto ids = {DeviceId::cuda(1), DeviceId::cuda(0), DeviceId::metal(1), DeviceId::cuda(1), DeviceId()};
  EXPECT_EQ(std::set(ids).size(), 4U);
  EXPECT_EQ(std::unordered_set(ids).size(), 4U);
  EXPECT_LT(DeviceId::cuda(0), DeviceId::cuda(1));
}

TEST(Selection, OpeningByNameIsStrict) {
  EXPECT_TRUE(
      fails([] { Device::open("cuda:99"); }, ErrorKind::device_unavailable, {"cannot open CUDA:99: "}));
  EXPECT_TRUE(fails([] { Device::open(DeviceId::metal()); }, ErrorKind::device_unavailable,
                    {"Metal:0", "not in this build"}));
  EXPECT_TRUE(fails([] { Device::open("cpu,tpu"); }, ErrorKind::invalid_argument, {"'tpu'"}));
}

TEST(Selection, AListWarnsOfEachDevicePassedOver) {
  const std::string log =
      log_of("warning", [] { EXPECT_TRUE(Device::open("cuda:99, rocm,cpu").id().is_cpu()); });
  EXPECT_TRUE(contains(log, {"warning: passing over CUDA:99: ", "warning: passing over ROCm:0: "}));
}

TEST(Selection, AutoTakesAGpuIfThereIsOneAndLogsItsReasons) {
  const std::vector<Device> all = Device::all();
  const Device expected = all.size() > 1 ? all[1] : all[0];
  if (expected.id() == DeviceId::webgpu()) GTEST_SKIP() << "the adapter may be software; see tests/webgpu";
  EXPECT_TRUE(contains(log_of("info", [&] { EXPECT_EQ(best_available(), expected); }),
                       {"passing over Metal:0: the Metal back end is not in this build"}));
  EXPECT_EQ(log_of("warning", [&] { EXPECT_EQ(Device::open("AUTO"), expected); }), "");
}

TEST(Selection, IfAvailableGivesTheCpuOtherwise) {
  EXPECT_TRUE(cuda_if_available(99).id().is_cpu());
  EXPECT_TRUE(metal_if_available().id().is_cpu());
  const auto is_cuda = [](const Device& device) { return device.id().is_cuda(); };
  EXPECT_EQ(is_cuda(cuda_if_available()), std::ranges::any_of(Device::all(), is_cuda));
}

TEST(Selection, APreferenceFallsBackOnlyIfTheBuildLacksItsBackEnd) {
  const std::string log =
      log_of("warning", [] { EXPECT_TRUE(select_device(DeviceId::metal()).id().is_cpu()); });
  EXPECT_TRUE(contains(log, {"warning", "Metal:0", "not in this build"}));
  EXPECT_TRUE(fails([] { select_device("cuda:99"); }, ErrorKind::device_unavailable, {"CUDA:99"}));
}

TEST(Selection, TheEnvironmentSetsTheDefault) {
  const ScopedVariable cpu("GALVAN_DEVICE", "cpu");
  EXPECT_TRUE(Device::system_default().id().is_cpu());
  const ScopedVariable missing("GALVAN_DEVICE", "cuda:99");
  EXPECT_TRUE(
      fails([] { Device::system_default(); }, ErrorKind::device_unavailable, {"GALVAN_DEVICE", "CUDA:99"}));
}

TEST(Selection, EveryKindIsEitherPresentOrExplained) {
  std::set<DeviceKind> kinds;
  for (const Device& device : Device::all()) kinds.insert(device.id().kind());
  for (const UnavailableDevice& device : Device::unavailable()) {
    EXPECT_NE(device.reason, "");
    kinds.insert(device.id.kind());
  }
  EXPECT_EQ(kinds.size(), 5U);
}

GALVAN_DEVICE_SUITE(Devices);

TEST_P(Devices, DescribeThemselves) {
  EXPECT_EQ(device(), Device::open(to_string(device().id())));
  EXPECT_NE(device().name(), "");
  EXPECT_NE(device().architecture(), "");
  EXPECT_NE(device().stable_id(), "");
  EXPECT_GT(device().recommended_working_set(), 0U);
  const DeviceLimits limits = device().limits();
  EXPECT_EQ(limits.simdgroup_width, 32U);
  EXPECT_EQ(limits.max_threads_per_threadgroup, 1024U);
  EXPECT_EQ(limits.max_threadgroup_memory_bytes, 32768U);
  EXPECT_EQ(limits.max_inline_bytes, 4096U);
}

}  // namespace
}  // namespace galvan::test
