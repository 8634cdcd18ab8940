#pragma once

#include "support/kernel_test.h"

namespace galvan::test {

/// Metal lets a device take denormal floats for zero, and WGSL cannot ask an adapter not to.
inline bool may_flush_denormals(const Executor& executor) {
  return executor.device.kind() == DeviceKind::webgpu;
}

}  // namespace galvan::test
