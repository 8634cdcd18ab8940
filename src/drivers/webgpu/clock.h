#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "drivers/webgpu/transfers.h"

namespace galvan::driver::webgpu {

/// The device's time at points in the stream. A stamp stays on the device until somebody asks for it.
class Clock {
 public:
  struct Stamp {
    QuerySetHandle set = nullptr;
    std::uint32_t index = 0;
  };

  Clock(Stream& stream, Transfers& transfers) : stream_(stream), transfers_(transfers) {}

  Stamp stamp();
  void discard(Stamp stamp);
  double seconds_between(Stamp earlier, Stamp later);

 private:
  Stamp take_spare();
  std::uint64_t ticks_at(Stamp stamp);

  Stream& stream_;
  Transfers& transfers_;
  std::mutex mutex_;
  std::vector<Owned<QuerySetHandle>> sets_;
  std::vector<Stamp> spares_;
};

}  // namespace galvan::driver::webgpu
