#include "drivers/cuda/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "galvan/error.h"

namespace galvan::driver::cuda {
namespace {

// The errors after which, by CUDA's documentation, every later call in the process fails too.
bool is_permanent(Result result) {
  constexpr std::array codes = {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719};
  return std::ranges::find(codes, static_cast<int>(result)) != codes.end();
}

std::string_view likely_cause(Result result) {
  if (result == Result::illegal_address) return " A kernel reached outside its memory.";
  if (result == Result::misaligned_address)
    return " A kernel used a pointer that is not aligned for its type.";
  return "";
}

}  // namespace

Context::Context(const Api& api, int device, std::string label, std::uint32_t resident_threads)
    : api_(api), device_(device), label_(std::move(label)), resident_threads_(resident_threads) {
  Result result = api.primary_ctx_retain(&handle_, device);
  if (result == Result::success) {
    result = enter()->stream_create(&transfer_stream_, stream_non_blocking);
    if (result != Result::success) api.primary_ctx_release(device);
  }
  if (result != Result::success) {
    throw Error(ErrorKind::device_unavailable, "no CUDA context could be made: " + describe(api, result));
  }
}

Context::~Context() {
  enter()->stream_destroy(transfer_stream_);
  api_.primary_ctx_release(device_);
}

// A failure to push shows in the call that follows it.
Context::Scope::Scope(const Context& context) : api_(context.api_) {
  ContextHandle current = nullptr;
  api_.ctx_get_current(&current);
  if (current == context.handle_) return;
  // Pushing and popping cost a tenth of a launch. The CUDA runtime gives a thread with no context the first
  // device's, so that one may stay.
  if (current == nullptr && context.device_ == 0) {
    api_.ctx_set_current(context.handle_);
  } else {
    pushed_ = api_.ctx_push_current(context.handle_) == Result::success;
  }
}

Context::Scope::~Scope() {
  ContextHandle popped = nullptr;
  if (pushed_) api_.ctx_pop_current(&popped);
}

void Context::fail(Result result, std::string_view doing) const {
  const std::string what = describe(api_, result);
  if (is_permanent(result)) {
    throw Error(
        ErrorKind::device_fault,
        fmt::format("{0} faulted: {1}.{2} The buffers on {0} are lost, and it takes no more work from "
                    "this process. Other devices are still usable.",
                    label_, what, likely_cause(result)));
  }
  const bool rejected_code = result == Result::invalid_ptx || result == Result::unsupported_ptx_version;
  throw Error(result == Result::out_of_memory ? ErrorKind::out_of_memory
              : rejected_code                 ? ErrorKind::internal
                                              : ErrorKind::device_fault,
              fmt::format("{} failed while {}: {}. The device and its buffers are still usable.", label_,
                          doing, what));
}

}  // namespace galvan::driver::cuda
