#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "drivers/cuda/api.h"
#include "drivers/gpu/context.h"

namespace galvan::driver::cuda {

/// A GPU's primary context, which is also the one that PyTorch and the CUDA runtime use.
class Context final : public gpu::Context {
 public:
  /// `label` names the device in errors.
  Context(const Api& api, int device, const std::string& label, int capability,
          std::uint32_t resident_threads);
  ~Context() override;

  Scope<Api> enter_cuda() const { return {*this, api_}; }

  ContextHandle handle() const { return handle_; }

  /// Such as 90.
  int capability() const { return capability_; }
  /// How many threads the GPU runs at once.
  std::uint32_t resident_threads() const { return resident_threads_; }

 private:
  std::optional<int> make_current() const override;
  void restore(int previous) const override;

  const Api& api_;
  int device_;
  int capability_;
  std::uint32_t resident_threads_;
  ContextHandle handle_ = nullptr;
};

using SharedContext = std::shared_ptr<const Context>;

}  // namespace galvan::driver::cuda
