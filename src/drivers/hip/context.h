#pragma once

#include "drivers/gpu/context.h"
#include "drivers/hip/api.h"

namespace galvan::driver::hip {

/// HIP has no contexts of its own: each thread has a current device.
class Context final : public gpu::Context {
 public:
  Context(const Api& api, int device);
  ~Context() override { close_transfer_stream(); }

  Scope<Api> enter_hip() const { return {*this, api_}; }

 private:
  std::optional<int> make_current() const override;
  void restore(int previous) const override { api_.set_device(previous); }

  const Api& api_;
  int device_;
};

using SharedContext = std::shared_ptr<const Context>;

}  // namespace galvan::driver::hip
