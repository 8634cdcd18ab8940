#pragma once

#include <array>
#include <csignal>
#include <ctime>
#include <optional>

namespace galvan::contained {

/// While one of these lives, a fault on its thread stops the current task. The handlers are in place only for
/// that long, and pass the signals of other threads on to the host's.
class FaultTrap {
 public:
  FaultTrap();
  FaultTrap(const FaultTrap&) = delete;
  FaultTrap& operator=(const FaultTrap&) = delete;
  ~FaultTrap();

  /// Also stops the task once the thread has worked for that much longer. This needs Linux.
  void limit_time(double seconds);

 private:
  // The thread's own stack may be what has run out.
  std::array<char, 1 << 17> handler_stack_;
  stack_t previous_stack_{};
#ifdef __linux__
  std::optional<timer_t> timer_;
#endif
};

}  // namespace galvan::contained
