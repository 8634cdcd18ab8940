#pragma once

#include <memory>

#include "drivers/driver.h"

namespace galvan::driver::webgpu {

/// The best adapter that wgpu-native offers. That library is opened on first use.
std::unique_ptr<Backend> make_backend();

}  // namespace galvan::driver::webgpu
