#include "drivers/cpu/timeline.h"

#include <algorithm>
#include <cfenv>
#include <utility>

#include "drivers/cpu/thread_pool.h"

namespace galvan::driver::cpu {
namespace {

/// The host may have changed the rounding mode or the handling of denormals, and kernels may run on its
/// thread.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

std::uint64_t Timeline::append(Command command) {
  const std::scoped_lock lock(mutex_);
  if (!is_running_) hand_to_pool();
  pending_.push_back(std::move(command));
  return ++appended_;
}

void Timeline::wait_until(std::uint64_t number) {
  std::unique_lock lock(mutex_);
  if (is_running_) {
    lock.unlock();
    if (spin_until([&] { return has_reached(number); })) return;
    lock.lock();
  }
  while (!has_reached(number)) {
    if (is_running_) {
      awaited_ = std::min(awaited_, number);
      progressed_.wait(lock);
    } else {
      const DefaultFloatEnvironment environment;
      run_until(number, lock);
    }
  }
}

void Timeline::run_until(std::uint64_t number, std::unique_lock<std::mutex>& lock) {
  is_running_ = true;
  const auto wake_waiters = [&] {
    awaited_ = UINT64_MAX;
    progressed_.notify_all();
  };
  while (!pending_.empty() && !has_reached(number)) {
    Command command = std::move(pending_.front());
    pending_.pop_front();
    lock.unlock();
    command();
    command = nullptr;
    lock.lock();
    if (++completed_ >= awaited_) wake_waiters();
  }
  is_running_ = false;
  if (pending_.empty()) return;
  hand_to_pool();
  wake_waiters();
}

void Timeline::hand_to_pool() {
  if (is_posted_) return;
  ThreadPool::instance().post([self = shared_from_this()] {
    std::unique_lock lock(self->mutex_);
    self->is_posted_ = false;
    if (!self->is_running_) self->run_until(UINT64_MAX, lock);
  });
  is_posted_ = true;
}

}  // namespace galvan::driver::cpu
