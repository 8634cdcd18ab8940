#pragma once

#include <memory>

#include "drivers/driver.h"

namespace galvan::driver::hip {

/// AMD GPUs from gfx900 on. ROCm's HIP library is opened on first use.
std::unique_ptr<Backend> make_backend();

}  // namespace galvan::driver::hip
