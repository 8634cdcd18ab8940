#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "drivers/gpu/api.h"

namespace galvan::driver::gpu {

/// One GPU, as the vendor's library knows it. Everything made in it shares its ownership.
class Context {
 public:
  virtual ~Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Makes the context current on this thread, and puts the caller's own back at the end.
  template <typename Functions>
  class Scope {
   public:
    Scope(const Context& context, const Functions& api)
        : context_(context), api_(api), previous_(context.make_current()) {}
    ~Scope() {
      if (previous_) context_.restore(*previous_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    const Functions* operator->() const { return &api_; }

   private:
    const Context& context_;
    const Functions& api_;
    std::optional<int> previous_;
  };

  /// The library's functions, to be called in this context.
  Scope<Api> enter() const { return {*this, api_}; }

  /// Throws unless `result` is success. `doing` completes "while ...".
  void check(Result result, std::string_view doing) const {
    if (result != Result::success) fail(result, doing);
  }

  /// For copies and fills that must not wait behind any queue.
  StreamHandle transfer_stream() const { return transfer_stream_; }

 protected:
  /// `label` names the device in errors. `after_fault` is a sentence on what a kernel's fault costs.
  Context(const Api& api, std::string label, std::string after_fault);

  /// For the derived class to call, once it can make itself current and while it still can.
  Result open_transfer_stream() { return enter()->stream_create(&transfer_stream_, stream_non_blocking); }
  void close_transfer_stream() { enter()->stream_destroy(transfer_stream_); }

 private:
  /// Returns what `restore` needs, or none if nothing has changed. A failure shows in the call that follows.
  virtual std::optional<int> make_current() const = 0;
  virtual void restore(int previous) const = 0;

  [[noreturn]] void fail(Result result, std::string_view doing) const;

  const Api& api_;
  std::string label_;
  std::string after_fault_;
  StreamHandle transfer_stream_ = nullptr;
};

using SharedContext = std::shared_ptr<const Context>;

}  // namespace galvan::driver::gpu
