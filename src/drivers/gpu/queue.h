#pragma once

#include <memory>

#include "drivers/driver.h"
#include "drivers/gpu/context.h"

namespace galvan::driver::gpu {

/// A stream of its own, which does not wait for the default stream.
std::unique_ptr<Queue> create_stream(SharedContext context);

/// A stream that stays the caller's.
std::unique_ptr<Queue> adopt_stream(SharedContext context, StreamHandle stream);

/// A sequence that a stream takes in one call.
class StreamSequence : public Sequence {
 public:
  using Sequence::Sequence;
  virtual void launch(StreamHandle stream) const = 0;
};

}  // namespace galvan::driver::gpu
