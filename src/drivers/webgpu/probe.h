#pragma once

#include "drivers/webgpu/transfers.h"

namespace galvan::driver::webgpu {

/// What code for this adapter may count on. Where WGSL leaves the rounding open, a small shader finds it out.
WgslAdapter probe(const Adapter& adapter, Stream& stream, Transfers& transfers);

}  // namespace galvan::driver::webgpu
