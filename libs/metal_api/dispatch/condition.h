#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace galvan::dispatch {

/// A condition variable whose waiters stay awake for a moment. A command buffer passes through three threads,
/// and waking one takes longer than a small copy or launch. All calls are made with the waiters' mutex held.
class Condition {
 public:
  using Clock = std::chrono::steady_clock;

  /// For all of the process.
  static void set_awake_time(std::chrono::microseconds time) { awake_time = time; }

  /// Says whether `is_met` holds.
  template <typename Predicate>
  bool wait_until(std::unique_lock<std::mutex>& lock, Clock::time_point deadline, Predicate is_met) {
    if (is_met()) return true;
    const Clock::time_point bedtime = std::min(deadline, Clock::now() + awake_time.load());
    while (watchers_ < most_watchers && watch(lock, bedtime)) {
      if (is_met()) return true;
    }
    return sleepers_.wait_until(lock, deadline, is_met);
  }
  template <typename Predicate>
  void wait(std::unique_lock<std::mutex>& lock, Predicate is_met) {
    wait_until(lock, Clock::time_point::max(), is_met);
  }

  void notify_all();
  /// There is one more thing for waiters to take, which makes `available`.
  void notify_one_of(std::size_t available);

 private:
  static constexpr std::size_t most_watchers = 4;
  static inline std::atomic<std::chrono::microseconds> awake_time = std::chrono::microseconds(100);

  /// Lets go of the lock until a notification or `end`, and says whether there is time left.
  bool watch(std::unique_lock<std::mutex>& lock, Clock::time_point end);

  std::atomic<unsigned> notifications_ = 0;
  std::size_t watchers_ = 0;
  std::condition_variable sleepers_;
};

}  // namespace galvan::dispatch
