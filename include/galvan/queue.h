#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "galvan/argument.h"
#include "galvan/event.h"
#include "galvan/pipeline.h"
#include "galvan/shared_event.h"

namespace galvan {

namespace detail {
class QueueState;
}

class BoundLaunch;
class Recording;

/// One, two or three extents: `1024`, `{64, 64}`, `{8, 8, 8}`.
struct Size {
  template <std::integral X = int, std::integral Y = int, std::integral Z = int>
  constexpr Size(X width = 1, Y height = 1, Z depth = 1) : x(width), y(height), z(depth) {}

  std::uint64_t x;
  std::uint64_t y;
  std::uint64_t z;

  bool operator==(const Size&) const = default;
};

struct DispatchOptions {
  /// Buffers that the kernel reaches through pointers stored in memory. They stay alive until it ends.
  std::vector<Buffer> indirect_buffers;
  /// Names the launch in its errors, and in the sanitizer's findings.
  std::string label;
};

struct CompletionOptions {
  /// No wait throws the failure that the callback is told of.
  bool handles_failure = false;
};

/// Runs work in order, while the caller goes on. What the work uses stays alive until it has ended.
/// Destroying a queue's last handle waits for its work and its callbacks. If it is waiting for a value that
/// nobody has signalled yet, the work goes on later instead.
class GALVAN_API Queue : public detail::Handle<detail::QueueState> {
 public:
  explicit Queue(const Device& device);

  /// Puts its work on the caller's `CUstream`, in order with all else there. Null is the default stream. The
  /// stream must outlive the queue. To keep that order, `dispatch_indirect` and `wait_for` with a value
  /// wait in the call.
  static Queue on_cuda_stream(const Device& device, void* stream);

  Device device() const;

  /// Runs `threads` threads. Where `threadgroup` does not divide them, the groups at the edge are smaller.
  /// A launch that does not fit the signature or the limits is an `invalid_dispatch` error, and nothing runs.
  void dispatch_threads(const Pipeline& pipeline, ArgumentList arguments, Size threads, Size threadgroup,
                        const DispatchOptions& options = {}) const;
  /// The same, for a number of whole groups.
  void dispatch_threadgroups(const Pipeline& pipeline, ArgumentList arguments, Size threadgroups,
                             Size threadgroup, const DispatchOptions& options = {}) const;
  /// Runs the launch as it is bound now.
  void dispatch(BoundLaunch& launch) const;
  /// Runs the launches in any order, or at the same time, so none may touch bytes that another writes. All
  /// start after the earlier work and end before the later. If one does not fit, none runs.
  void dispatch_concurrently(std::span<BoundLaunch* const> launches) const;
  /// As `dispatch_threadgroups`, with the three `uint32_t` that start `counts` once the earlier work has
  /// ended. If they are over the limits, nothing runs, and the first wait that covers the launch throws
  /// `invalid_dispatch`.
  void dispatch_indirect(const Pipeline& pipeline, ArgumentList arguments, const Buffer& counts,
                         Size threadgroup, const DispatchOptions& options = {}) const;
  /// The same. The launch's own sizes, if it has any, are not used.
  void dispatch_indirect(const BoundLaunch& launch, const Buffer& counts, Size threadgroup) const;

  /// Copies all of `from` to the start of `to`. They must not overlap.
  void copy(const Buffer& from, const Buffer& to) const;
  /// Sets every byte.
  void fill(const Buffer& buffer, std::uint8_t value) const;
  /// Runs the recording's work, at far less cost than giving it again.
  void replay(const Recording& recording) const;

  Event record() const;
  /// Later work starts after `event`. For an event of another device, this call itself waits, unless either
  /// queue is waiting for a value.
  void wait_for(const Event& event) const;
  /// Signals the value once all work so far has ended, whether or not it failed.
  void signal(const SharedEvent& event, std::uint64_t value) const;
  /// Later work starts once the event has reached the value. The caller goes on meanwhile.
  void wait_for(const SharedEvent& event, std::uint64_t value) const;

  /// Calls `callback` on a thread of Galvan's once all work so far has ended. It gets the first failure of
  /// the work since the queue's previous callback, or null. A queue's callbacks run one at a time, in order,
  /// and hold up no other work. They may call all of Galvan. None is called in a child of `fork` that did not
  /// give it, or once the process has begun to exit.
  void on_completion(std::function<void(std::exception_ptr)> callback,
                     const CompletionOptions& options = {}) const;
  /// Waits for all work so far, and for its callbacks unless the caller is a callback. Throws `device_fault`
  /// if any of the work failed.
  void synchronize() const;

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

}  // namespace galvan
