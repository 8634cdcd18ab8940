// Every device must give the oracle's bits for random tiled kernels. Besides the variables in runs.h:
//
//   TILED_SEEDS    FIRST:END, such as 0:1000
//   TILED_FEATURE  takes only the seeds that have this feature, of those that a saved kernel lists

#include <gtest/gtest.h>

#include <stdexcept>

#include "generated/tiled/generator.h"
#include "generated/tiled/runs.h"

namespace galvan::test::tiled {
namespace {

std::vector<TiledKernel> chosen_kernels(const std::string& device) {
  const std::string range = setting("TILED_SEEDS", "0:8");
  const std::size_t colon = range.find(':');
  if (colon == std::string::npos) throw std::runtime_error("TILED_SEEDS is FIRST:END");
  const std::string feature = setting("TILED_FEATURE");
  std::vector<TiledKernel> kernels;
  for (std::uint64_t seed = std::stoull(range); seed < std::stoull(range.substr(colon + 1)); ++seed) {
    TiledKernel tiled = generate(seed, fewest_groups(device));
    if (feature.empty() || tiled.features.contains(feature)) kernels.push_back(std::move(tiled));
  }
  return kernels;
}

TEST(Tiled, DevicesAgreeWithTheOracle) {
  const std::vector<std::string> devices = device_names();
  ASSERT_FALSE(devices.empty());
  for (const std::string& device : devices) {
    const std::vector<TiledKernel> kernels = chosen_kernels(device);
    ASSERT_FALSE(kernels.empty());
    expect_agreement(kernels, device);
  }
}

}  // namespace
}  // namespace galvan::test::tiled
