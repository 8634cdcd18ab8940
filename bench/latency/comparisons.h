#pragma once

#include <galvan/galvan.h>

#include <filesystem>
#include <optional>
#include <string>

namespace galvan::latency {

/// Launches, replays and allocations.
void compare_launches(const Device& device);

/// A kernel in a file of the user's.
struct FileKernel {
  std::filesystem::path path;
  std::string name;
  CompileOptions options;
};

/// Each sample is the first compilation of a new process, so this must come before any thread has started.
void compare_first_compiles(const std::optional<FileKernel>& file);
void compare_compiles(const std::vector<Device>& devices, const std::optional<FileKernel>& file);

}  // namespace galvan::latency
