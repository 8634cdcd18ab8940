#pragma once

#include <optional>

#include "ir/analysis/address/linear_form.h"

namespace galvan::ptx {

/// How far an address lies from that of the next thread along an axis of the group.
struct ThreadStride {
  /// A load from the parameter block, which `bytes` is multiplied by. Null for none.
  llvm::Value* launch_value = nullptr;
  std::uint64_t bytes = 0;

  /// Nothing if it does not show. A wrong guess must cost only time, since indices are taken not to wrap.
  static std::optional<ThreadStride> of(llvm::Value& address, unsigned axis, ir::LinearForms& forms);
};

}  // namespace galvan::ptx
