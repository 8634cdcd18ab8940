#include "runtime/device_queue.h"

#include <utility>

#include "runtime/access.h"
#include "runtime/device_state.h"
#include "support/log.h"

namespace galvan::detail {

DeviceQueue::DeviceQueue(const Device& device, std::unique_ptr<driver::Queue> driver)
    : QueueState(device), driver_(std::move(driver)) {
  Access::state(device)->add(*this);
}

DeviceQueue::~DeviceQueue() {
  try {
    synchronize();
  } catch (const std::exception& error) {
    log(LogLevel::info, std::string("a queue was destroyed after a failure: ") + error.what());
  }
  Access::state(device())->remove(*this);
}

void DeviceQueue::submit(Enqueue enqueue) {
  std::unique_lock lock(mutex_);
  ++open_.commands;
  enqueue(*driver_, open_.resources);
  submitted_.store(submitted_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  if (open_.commands >= commands_per_batch || closed_commands_ > max_commands_ahead) keep_pace(lock);
}

std::shared_ptr<driver::Event> DeviceQueue::record() {
  const std::scoped_lock lock(mutex_);
  drop_finished_batches();
  return close_batch();
}

void DeviceQueue::synchronize() {
  const std::uint64_t awaited = submitted_;
  if (driver_->try_synchronize()) {
    const std::scoped_lock lock(mutex_);
    // Work that has come meanwhile shares the open batch, and may not have ended.
    if (submitted_ == awaited) open_ = {};
    drop_finished_batches();
    return;
  }
  record()->wait();
  const std::scoped_lock lock(mutex_);
  drop_finished_batches();
}

std::shared_ptr<driver::Event> DeviceQueue::event_after_last_use(const void* resource) {
  const std::scoped_lock lock(mutex_);
  if (open_.resources.contains(resource)) return close_batch();
  for (auto batch = closed_.rbegin(); batch != closed_.rend(); ++batch) {
    if (batch->resources.contains(resource)) return batch->end;
  }
  return nullptr;
}

void DeviceQueue::release_finished() {
  const std::scoped_lock lock(mutex_);
  if (open_.commands != 0) close_batch();
  drop_finished_batches();
}

std::shared_ptr<driver::Event> DeviceQueue::close_batch() {
  std::shared_ptr<driver::Event> end = driver_->record();
  if (open_.commands == 0) return end;
  open_.end = end;
  closed_commands_ += open_.commands;
  closed_.push_back(std::exchange(open_, {}));
  return end;
}

void DeviceQueue::keep_pace(std::unique_lock<std::mutex>& lock) {
  close_batch();
  drop_finished_batches();
  if (closed_commands_ <= max_commands_ahead) return;
  const std::shared_ptr<driver::Event> halfway = closed_[closed_.size() / 2].end;
  lock.unlock();
  halfway->wait();
}

void DeviceQueue::drop_finished_batches() {
  while (!closed_.empty() && closed_.front().end->is_done()) {
    closed_commands_ -= closed_.front().commands;
    closed_.pop_front();
  }
}

}  // namespace galvan::detail
