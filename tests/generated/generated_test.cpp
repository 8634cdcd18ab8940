// Every device must give the oracle's bits for random kernels. The environment widens the run:
//
//   GENERATED_SEEDS       FIRST:END, such as 0:10000
//   GENERATED_JOBS        batches that run side by side
//   GENERATED_DEVICES     such as cpu,cuda; all that are present by default
//   GENERATED_PROCESSORS  the CPU's targets, such as x86-64-v3,x86-64-v4; this machine's by default
//   GENERATED_FAILURES    the folder in which failing kernels are saved
//   GENERATED_REDUCE      1 takes the statements that a failure does not need out of the saved kernel

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>

#include "galvan/galvan.h"
#include "generated/comparison.h"
#include "generated/processes.h"
#include "support/refusals.h"
#include "support/saved_kernels.h"

namespace galvan::test {
namespace {

constexpr std::uint64_t max_batch_size = 25;

std::string setting(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value && *value ? value : fallback;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<Candidate> candidates() {
  const auto list_devices = [](std::size_t) {
    std::string names;
    for (const Device& device : Device::all()) names += to_string(device.id()) + ',';
    return names;
  };
  std::vector<Candidate> found;
  for (const std::string& device :
       split(setting("GENERATED_DEVICES", run_in_turn(1, 0, list_devices).front().text), ',')) {
    std::vector<std::string> processors = split(setting("GENERATED_PROCESSORS", ""), ',');
    if (processors.empty() || !DeviceId::parse(device).is_cpu()) processors = {""};
    for (const std::string& processor : processors) found.push_back({device, processor});
  }
  return found;
}

/// Prints each failure. Gives a line with the candidate's name for each agreement, and for each refusal the
/// same after `refusal_prefix`.
std::string run_batch(std::uint64_t first, std::uint64_t end, const std::vector<Candidate>& candidates) {
  std::vector<GeneratedKernel> kernels;
  for (std::uint64_t seed = first; seed < end; ++seed) kernels.push_back(generate_kernel(seed));
  for (const GeneratedKernel& kernel : kernels) {
    save_kernel({.name = "Generated." + kernel.name,
                 .source = generated_prelude() + kernel.source,
                 .kernel = kernel.name});
  }
  const auto differences = compare(kernels, candidates);

  std::string agreements;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Candidate& candidate = candidates[index];
    for (std::uint64_t seed = first; seed < end; ++seed) {
      const std::string& difference = differences[index][seed - first];
      if (difference.empty()) {
        agreements += candidate.name() + '\n';
        continue;
      }
      if (difference.starts_with(refusal_prefix)) {
        agreements += std::string(refusal_prefix) + candidate.name() + '\n';
        std::cout << "seed " << seed << " is " << difference << '\n' << std::flush;
        continue;
      }
      const GeneratedKernel kept =
          setting("GENERATED_REDUCE", "0") == "1" ? reduce(seed, candidate) : kernels[seed - first];
      const auto path = save(kept, candidate, setting("GENERATED_FAILURES", "generated-failures"));
      std::cout << path.string() + ": " + difference + '\n' << std::flush;
    }
  }
  return agreements;
}

TEST(Generated, DevicesAgreeWithTheOracle) {
  const std::vector<std::string> seeds = split(setting("GENERATED_SEEDS", "0:40"), ':');
  ASSERT_EQ(seeds.size(), 2u) << "GENERATED_SEEDS is FIRST:END";
  const std::uint64_t first = std::stoull(seeds[0]);
  const std::uint64_t end = std::stoull(seeds[1]);
  const unsigned jobs = std::stoul(setting("GENERATED_JOBS", "1"));
  setenv("GALVAN_CACHE_MB", "0", 1);
  const std::vector<Candidate> under_test = candidates();
  ASSERT_TRUE(first < end && jobs > 0 && !under_test.empty());

  const std::uint64_t size = std::clamp<std::uint64_t>((end - first) / jobs, 1, max_batch_size);
  const auto batch = [&](std::size_t index) {
    return run_batch(first + index * size, std::min(end, first + (index + 1) * size), under_test);
  };
  std::map<std::string, std::uint64_t> agreements;
  for (const Outcome& outcome : run_side_by_side((end - first + size - 1) / size, jobs, batch)) {
    EXPECT_TRUE(outcome.succeeded) << outcome.text;
    for (const std::string& name : split(outcome.text, '\n')) ++agreements[name];
  }
  for (const Candidate& candidate : under_test) {
    const std::uint64_t right = agreements[candidate.name()];
    const std::uint64_t refused = agreements[std::string(refusal_prefix) + candidate.name()];
    std::cout << candidate.name() << ": " << right << " of " << end - first
              << " kernels agree with the oracle\n";
    EXPECT_EQ(right + refused, end - first) << candidate.name();
    EXPECT_TRUE(enough_are_right(right, refused)) << candidate.name();
  }
}

}  // namespace
}  // namespace galvan::test
