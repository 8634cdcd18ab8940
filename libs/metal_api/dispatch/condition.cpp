#include "dispatch/condition.h"

#include <thread>

namespace galvan::dispatch {

void Condition::notify_all() {
  ++notifications_;
  sleepers_.notify_all();
}

void Condition::notify_one_of(std::size_t available) {
  ++notifications_;
  if (available > watchers_) sleepers_.notify_one();
}

bool Condition::watch(std::unique_lock<std::mutex>& lock, Clock::time_point end) {
  const unsigned seen = notifications_;
  ++watchers_;
  lock.unlock();
  // The notifier still has the lock, and waiting for that would be sleep too.
  while (Clock::now() < end && (notifications_ == seen || !lock.try_lock())) std::this_thread::yield();
  const bool is_notified = lock.owns_lock();
  if (!is_notified) lock.lock();
  --watchers_;
  return is_notified;
}

}  // namespace galvan::dispatch
