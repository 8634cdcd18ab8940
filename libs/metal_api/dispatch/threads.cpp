#include "dispatch/threads.h"

#include <future>
#include <thread>
#include <utility>

#include "base/lasting.h"
#include "dispatch/condition.h"
#include "objc/lifetime.h"

namespace galvan::dispatch {
namespace {

constexpr std::size_t max_threads = 64;
constexpr std::chrono::seconds idle_time{5};

void run_in_pool(Task task) {
  void* const pool = objc_autoreleasePoolPush();
  std::exchange(task, nullptr)();
  objc_autoreleasePoolPop(pool);
}

class Threads {
 public:
  void add(Task task, bool is_urgent) {
    const std::scoped_lock lock(mutex_);
    tasks_.insert(is_urgent ? tasks_.begin() : tasks_.end(), std::move(task));
    if (tasks_.size() > idle_ && (count_ < max_threads || is_urgent)) {
      ++count_;
      ++idle_;
      std::thread([this] { work(); }).detach();
    }
    has_task_.notify_one_of(tasks_.size());
  }

  bool is_idle() {
    const std::scoped_lock lock(mutex_);
    return tasks_.empty() && idle_ == count_;
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (has_task_.wait_until(lock, Condition::Clock::now() + idle_time, [&] { return !tasks_.empty(); })) {
      --idle_;
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      run_in_pool(std::move(task));
      lock.lock();
      ++idle_;
    }
    --idle_;
    --count_;
  }

  std::mutex mutex_;
  Condition has_task_;
  std::deque<Task> tasks_;
  std::size_t count_ = 0;
  std::size_t idle_ = 0;
};

}  // namespace

void run_on_thread(Task task, bool is_urgent) {
  lasting<Threads>().add(std::move(task), is_urgent);
}

bool is_idle() {
  return lasting<Threads>().is_idle();
}

void SerialQueue::add(Task task) {
  add(Entry{std::move(task)});
}

void SerialQueue::add(Entry entry) {
  std::unique_lock lock(mutex_);
  entries_.push_back(std::move(entry));
  if (std::exchange(is_busy_, true)) return;
  lock.unlock();
  resume();
}

void SerialQueue::run(const Task& task) {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_busy_, true)) {
    const auto turn = std::make_shared<std::promise<void>>();
    entries_.push_back({[turn] { turn->set_value(); }, /*hands_over=*/true});
    lock.unlock();
    turn->get_future().wait();
  } else {
    lock.unlock();
  }
  // metal-cpp's users throw through dispatch_sync.
  const std::unique_ptr<SerialQueue, void (*)(SerialQueue*)> held(
      this, [](SerialQueue* queue) { queue->resume(); });
  task();
}

void SerialQueue::resume() {
  const std::scoped_lock lock(mutex_);
  is_busy_ = !entries_.empty();
  if (is_busy_) run_on_thread([queue = shared_from_this()] { queue->drain(); }, /*is_urgent=*/true);
}

void SerialQueue::drain() {
  std::unique_lock lock(mutex_);
  while (!entries_.empty()) {
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    lock.unlock();
    run_in_pool(std::move(entry.task));
    if (entry.hands_over) return;
    lock.lock();
  }
  is_busy_ = false;
}

}  // namespace galvan::dispatch
