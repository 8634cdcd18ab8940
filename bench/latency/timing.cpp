#include "timing.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

namespace galvan::latency {
namespace {

std::string as_time(double seconds) {
  return seconds < 1e-4 ? fmt::format("{:.3g} µs", seconds * 1e6) : fmt::format("{:.4g} ms", seconds * 1e3);
}

}  // namespace

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void compare(const std::string& title, const std::vector<Contender>& contenders, int rounds) {
  std::map<std::string, std::vector<double>> samples;
  for (const Contender& contender : contenders) contender.measure();
  for (int round = 0; round < rounds; ++round) {
    for (const Contender& contender : contenders) samples[contender.name].push_back(contender.measure());
  }
  for (auto& [name, seconds] : samples) std::ranges::sort(seconds);
  const auto median = [&](const std::string& name) { return samples.at(name)[rounds / 2]; };

  fmt::print("{}\n\n| | Median of {} | Ratio | To |\n|---|--:|--:|---|\n", title, rounds);
  for (const auto& [name, measure, peer] : contenders) {
    const bool has_peer = samples.contains(peer);
    fmt::print("| {} | {} | {} | {} |\n", name, as_time(median(name)),
               has_peer ? fmt::format("{:.3g}", median(name) / median(peer)) : "", has_peer ? peer : "");
  }
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace galvan::latency
