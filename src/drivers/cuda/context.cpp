#include "drivers/cuda/context.h"

#include "galvan/error.h"

namespace galvan::driver::cuda {

Context::Context(const Api& api, int device, const std::string& label, int capability,
                 std::uint32_t resident_threads)
    : gpu::Context(api, label,
                   "The buffers on " + label + " are lost, and it takes no more work from this process."),
      api_(api),
      device_(device),
      capability_(capability),
      resident_threads_(resident_threads) {
  Result result = api.primary_ctx_retain(&handle_, device);
  if (result == Result::success) {
    result = open_transfer_stream();
    if (result != Result::success) api.primary_ctx_release(device);
  }
  if (result != Result::success) {
    throw Error(ErrorKind::device_unavailable, "no CUDA context could be made: " + api.describe(result));
  }
}

Context::~Context() {
  close_transfer_stream();
  api_.primary_ctx_release(device_);
}

// The driver keeps a stack of contexts, so the number means nothing.
std::optional<int> Context::make_current() const {
  ContextHandle current = nullptr;
  api_.ctx_get_current(&current);
  if (current == handle_) return std::nullopt;
  // Pushing and popping cost a tenth of a launch. The CUDA runtime gives a thread with no context the first
  // device's, so that one may stay.
  if (current == nullptr && device_ == 0) {
    api_.ctx_set_current(handle_);
    return std::nullopt;
  }
  if (api_.ctx_push_current(handle_) != Result::success) return std::nullopt;
  return 0;
}

void Context::restore(int /*previous*/) const {
  ContextHandle popped = nullptr;
  api_.ctx_pop_current(&popped);
}

}  // namespace galvan::driver::cuda
