#include "drivers/hip/context.h"

#include <fmt/format.h>

#include "galvan/error.h"

namespace galvan::driver::hip {

// Unlike CUDA, HIP does not say whether a device works again after a fault.
Context::Context(const Api& api, int device)
    : gpu::Context(
          api, fmt::format("ROCm:{}", device),
          fmt::format("The buffers on ROCm:{} are lost, and it may take no more work from this process.",
                      device)),
      api_(api),
      device_(device) {
  if (const Result result = open_transfer_stream(); result != Result::success) {
    throw Error(ErrorKind::device_unavailable, "no HIP stream could be made: " + api.describe(result));
  }
}

std::optional<int> Context::make_current() const {
  int current = 0;
  api_.get_device(&current);
  if (current == device_ || api_.set_device(device_) != Result::success) return std::nullopt;
  return current;
}

}  // namespace galvan::driver::hip
