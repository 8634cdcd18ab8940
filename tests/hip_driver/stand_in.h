#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "code_object.h"

/// A stand-in for AMD's HIP library. Its memory is the host's. It reads code objects and checks launches as
/// HIP does, and records them without running them.
namespace stand_in {

struct Launch {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  CodeObject code;
  /// As the kernel would see them: each argument is copied to where the metadata says.
  std::vector<std::byte> parameters;
};

struct Gpu {
  std::string architecture;
  std::string uuid = "XX";
};

struct State {
  int init_result = 0;
  std::vector<Gpu> gpus = {
      {"gfx942:sramecc+:xnack-", "0123456789abcdef"}, {"gfx1100"}, {"gfx90a:sramecc+:xnack+"}, {"gfx1201"}};
  /// The most that one allocation gets.
  std::size_t free_memory = 1 << 30;
  int load_result = 0;
  /// What every call that gives or waits for work returns from now on.
  int fault = 0;
  /// Events are not ready until someone waits for them.
  bool is_busy = false;

  std::vector<Launch> launches;
  /// Of an allocation. It stays until hipGetLastError is called.
  int last_error = 0;
  int stream_waits = 0;
  /// Allocations, modules, streams and events.
  int live_objects = 0;
};

State& state();
/// This thread's current device.
int& current_device();

}  // namespace stand_in
