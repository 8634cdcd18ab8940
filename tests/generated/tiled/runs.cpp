#include "generated/tiled/runs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <thread>

#include "galvan/device.h"
#include "generated/comparison.h"
#include "generated/processes.h"
#include "generated/tiled/draft.h"

namespace galvan::test::tiled {
namespace {

constexpr std::size_t batch_size = 32;

/// Gives the file's path.
std::string save_in(const std::filesystem::path& folder, const TiledKernel& tiled,
                    const std::string& device) {
  std::filesystem::create_directories(folder);
  const std::string path = absolute(folder / join(tiled.kernel.name, '_', device, ".metal"));
  std::string remarks = "features:";
  for (const std::string& feature : tiled.features) remarks += ' ' + feature;
  save(tiled.kernel, path,
       join(remarks, "\nGENERATED_FILE=", path, " GENERATED_DEVICES=", device,
            " build/bin/generated_test --gtest_filter='Generated.*'"));
  return path;
}

void run_batch(std::span<const TiledKernel> batch, const Candidate& candidate) {
  std::vector<GeneratedKernel> kernels;
  for (const TiledKernel& tiled : batch) kernels.push_back(tiled.kernel);
  const std::vector<Verdict> verdicts = compare(kernels, {&candidate, 1}).front();
  std::size_t agreeing = 0;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const auto& [kind, details] = verdicts[index];
    agreeing += kind.empty();
    // Only WebGPU refuses kernels, and its tiles do not grow.
    if (kind.empty() || kind == refused) continue;
    ADD_FAILURE() << kernels[index].name << " on " << candidate.device << ": " << kind << ": " << details
                  << "\n  saved as "
                  << save_in(setting("GENERATED_FAILURES", "generated-failures"), batch[index],
                             candidate.device);
  }
  std::cout << kernels.front().name << " to " << kernels.back().name << " on " << candidate.device << ": "
            << agreeing << " of " << batch.size() << " agree\n"
            << std::flush;
}

}  // namespace

std::string setting(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value && *value ? value : fallback;
}

std::vector<std::string> device_names() {
  const auto list_devices = [](std::size_t) {
    std::string names;
    for (const Device& device : Device::all()) names += to_string(device.id()) + ',';
    return names;
  };
  std::string list = setting("GENERATED_DEVICES");
  if (list.empty()) list = run_in_turn(1, 0, list_devices).front().text;
  std::vector<std::string> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) names.push_back(name);
  return names;
}

// Fusing by 16 takes 16 groups for each of an H100's 132 multiprocessors, or 64 for each of a CPU's threads.
unsigned fewest_groups(const std::string& device) {
  constexpr unsigned fewest = 128;
  constexpr unsigned most = 16 * 132;
  const DeviceId id = DeviceId::parse(device);
  unsigned groups = id.kind() == DeviceKind::cuda ? most : fewest;
  if (id.is_cpu()) groups = std::clamp(64 * std::thread::hardware_concurrency(), fewest, 4 * fewest);
  return std::stoul(setting("TILED_GROUPS", std::to_string(groups)));
}

void expect_agreement(std::span<const TiledKernel> kernels, const std::string& device) {
  if (const std::string folder = setting("TILED_SAVE"); !folder.empty()) {
    for (const TiledKernel& tiled : kernels) save_in(folder, tiled, device);
    return;
  }
  setenv("GALVAN_CACHE_MB", "0", 1);
  for (std::size_t first = 0; first < kernels.size(); first += batch_size)
    run_batch(kernels.subspan(first, std::min(batch_size, kernels.size() - first)), {device});
}

}  // namespace galvan::test::tiled
