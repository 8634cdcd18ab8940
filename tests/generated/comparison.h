#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generated/generator.h"

namespace galvan::test {

/// A device whose results must be the oracle's.
struct Candidate {
  std::string device;
  /// For the CPU: a value for GALVAN_CPU, or nothing for this machine's processor.
  std::string processor;

  std::string name() const { return processor.empty() ? device : device + '-' + processor; }
};

/// How a difference starts if the candidate has refused the kernel.
inline constexpr std::string_view refusal_prefix = "refused: ";

/// For each candidate, and in it for each kernel: how it differs from the oracle, or nothing if it agrees.
std::vector<std::vector<std::string>> compare(std::span<const GeneratedKernel> kernels,
                                              std::span<const Candidate> candidates);

/// The kernel of `seed`, without the statements that the candidate's failure does not need.
GeneratedKernel reduce(std::uint64_t seed, const Candidate& candidate);

/// Writes the kernel, with the command that runs it in a comment, and its inputs. Gives the kernel's path.
std::filesystem::path save(const GeneratedKernel& kernel, const Candidate& candidate,
                           const std::filesystem::path& folder);

}  // namespace galvan::test
