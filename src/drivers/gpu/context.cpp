#include "drivers/gpu/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "galvan/error.h"

namespace galvan::driver::gpu {
namespace {

// The errors that running work causes. HIP has 214, 700, 702, 710 and 719 of them.
bool is_fault(Result result) {
  constexpr std::array codes = {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719};
  return std::ranges::find(codes, static_cast<int>(result)) != codes.end();
}

std::string_view likely_cause(Result result) {
  if (result == Result::illegal_address) return " A kernel reached outside its memory.";
  if (result == Result::misaligned_address)
    return " A kernel used a pointer that is not aligned for its type.";
  return "";
}

ErrorKind kind_of(Result result) {
  switch (result) {
    case Result::out_of_memory:
      return ErrorKind::out_of_memory;
    case Result::invalid_image:
    case Result::no_binary_for_gpu:
    case Result::invalid_code:
    case Result::unsupported_ptx_version:
    case Result::code_did_not_load:
      return ErrorKind::internal;
    default:
      return ErrorKind::device_fault;
  }
}

}  // namespace

Context::Context(const Api& api, std::string label, std::string after_fault)
    : api_(api), label_(std::move(label)), after_fault_(std::move(after_fault)) {}

void Context::fail(Result result, std::string_view doing) const {
  const std::string what = api_.describe(result);
  api_.forget_failure();
  if (is_fault(result)) {
    throw Error(ErrorKind::device_fault, fmt::format("{} faulted: {}.{} {} Other devices are still usable.",
                                                     label_, what, likely_cause(result), after_fault_));
  }
  throw Error(kind_of(result),
              fmt::format("{} failed while {}: {}. The device and its buffers are still usable.", label_,
                          doing, what));
}

}  // namespace galvan::driver::gpu
