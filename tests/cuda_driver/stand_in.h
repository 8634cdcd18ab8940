#pragma once

#include <array>
#include <cstddef>
#include <vector>

/// A stand-in for the NVIDIA driver. Its memory is the host's, and it records launches without running them.
namespace stand_in {

struct Launch {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  /// What the kernel was assembled with, or 0.
  unsigned register_bound;
  std::vector<std::byte> parameters;
  /// It has the attribute of programmatic stream serialization.
  bool starts_early = false;
};

struct State {
  int init_result = 0;
  int version = 12040;
  int capability = 90;
  /// The registers that a kernel takes when it has no bound.
  unsigned registers = 32;
  unsigned registers_without_spills = 0;
  /// Less than the device reports, as when another process has the rest.
  std::size_t free_memory = 1 << 30;
  /// What every call that needs a context returns from now on.
  int fault = 0;
  int load_result = 0;

  std::vector<Launch> launches;
  int graph_launches = 0;
  /// On the threads' own streams: the fills, those that could have overtaken the one before, and those that
  /// the host has waited for.
  int fills = 0;
  int unordered_fills = 0;
  int awaited_fills = 0;
  /// Allocations, modules, streams, events and graphs.
  int live_objects = 0;
};

State& state();
/// This thread's stack of contexts. The primary context is `&state()`.
std::vector<void*>& contexts();

}  // namespace stand_in
