#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "drivers/cuda/api.h"

namespace galvan::driver::cuda {

/// A GPU's primary context, which is also the one that PyTorch and the CUDA runtime use. Everything made in
/// it shares its ownership.
class Context {
 public:
  /// `label` names the device in errors.
  Context(const Api& api, int device, std::string label, std::uint32_t resident_threads);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Makes the context current on this thread, and puts the caller's own back at the end.
  class Scope {
   public:
    explicit Scope(const Context& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    const Api* operator->() const { return &api_; }

   private:
    const Api& api_;
    bool pushed_ = false;
  };

  /// The driver's functions, to be called in this context.
  Scope enter() const { return Scope(*this); }

  /// Throws unless `result` is success. `doing` completes "while ...".
  void check(Result result, std::string_view doing) const {
    if (result != Result::success) fail(result, doing);
  }

  ContextHandle handle() const { return handle_; }

  /// How many threads the GPU runs at once.
  std::uint32_t resident_threads() const { return resident_threads_; }

  /// For copies and fills that must not wait behind any queue.
  StreamHandle transfer_stream() const { return transfer_stream_; }

 private:
  [[noreturn]] void fail(Result result, std::string_view doing) const;

  const Api& api_;
  int device_;
  std::string label_;
  std::uint32_t resident_threads_;
  ContextHandle handle_ = nullptr;
  StreamHandle transfer_stream_ = nullptr;
};

using SharedContext = std::shared_ptr<const Context>;

}  // namespace galvan::driver::cuda
