#include <Foundation/Foundation.h>

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "base/refusal.h"
#include "dispatch/condition.h"
#include "dispatch/threads.h"

using galvan::dispatch::run_on_thread;
using galvan::dispatch::SerialQueue;

@interface DispatchQueue : NSObject <OS_dispatch_queue> {
 @public
  /// Null for a concurrent queue.
  std::shared_ptr<SerialQueue> _serial;
}
@end

@implementation DispatchQueue
@end

/// A group's unfinished blocks, or a semaphore's value.
@interface DispatchCounter : NSObject <OS_dispatch_group, OS_dispatch_semaphore> {
 @public
  std::mutex _mutex;
  galvan::dispatch::Condition _changed;
  intptr_t _count;
  std::size_t _waiters;
  std::vector<std::pair<dispatch_queue_t, dispatch_block_t>> _notifications;
}
@end

@implementation DispatchCounter
@end

@interface DispatchData : NSObject <OS_dispatch_data> {
 @public
  std::vector<std::byte> _bytes;
}
@end

@implementation DispatchData
@end

namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point time_point_of(dispatch_time_t time) {
  return Clock::time_point(std::chrono::nanoseconds(std::min<dispatch_time_t>(time, INT64_MAX)));
}

DispatchQueue* new_queue(std::shared_ptr<SerialQueue> serial) {
  DispatchQueue* const queue = [DispatchQueue new];
  queue->_serial = std::move(serial);
  return queue;
}

SerialQueue* serial_of(dispatch_queue_t queue) {
  return queue != nil ? ((DispatchQueue*)queue)->_serial.get() : nullptr;
}

DispatchCounter* counter_of(dispatch_object_t object) {
  return (DispatchCounter*)object;
}

/// Calls `block` for each iteration that no other thread has taken.
struct Iterations {
  void work() {
    for (std::size_t index = 0; (index = next++) < count;) {
      block(index);
      if (++finished == count) finished.notify_all();
    }
  }

  std::size_t count;
  __unsafe_unretained void (^block)(size_t);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> finished = 0;
};

}  // namespace

dispatch_time_t dispatch_time(dispatch_time_t when, int64_t nanoseconds) {
  if (when == DISPATCH_TIME_FOREVER) return when;
  std::int64_t time = when == DISPATCH_TIME_NOW ? mach_absolute_time() : when;
  if (__builtin_add_overflow(time, nanoseconds, &time)) return DISPATCH_TIME_FOREVER;
  return std::max<std::int64_t>(time, 1);
}

void dispatch_once(dispatch_once_t* predicate, dispatch_block_t block) {
  constexpr dispatch_once_t running = 1;
  constexpr dispatch_once_t done = ~0;
  const std::atomic_ref state(*predicate);
  if (state == done) return;
  if (dispatch_once_t fresh = 0; !state.compare_exchange_strong(fresh, running)) return state.wait(running);
  block();
  state = done;
  state.notify_all();
}

dispatch_queue_t dispatch_get_global_queue(intptr_t /*priority*/, uintptr_t /*flags*/) {
  [[clang::no_destroy]] static DispatchQueue* const queue = new_queue(nullptr);
  return queue;
}

dispatch_queue_t dispatch_get_main_queue() {
  [[clang::no_destroy]] static DispatchQueue* const queue =
      new_queue(std::make_shared<SerialQueue>(/*is_suspended=*/true));
  return queue;
}

void dispatch_main() {
  serial_of(dispatch_get_main_queue())->resume();
  while (true) pause();
}

dispatch_queue_t dispatch_queue_create(const char* /*label*/, dispatch_queue_attr_t attributes) {
  return new_queue(attributes == DISPATCH_QUEUE_SERIAL ? std::make_shared<SerialQueue>() : nullptr);
}

void dispatch_async(dispatch_queue_t queue, dispatch_block_t block) {
  const dispatch_block_t kept = [block copy];
  if (SerialQueue* const serial = serial_of(queue)) return serial->add(kept);
  run_on_thread(kept);
}

void dispatch_sync(dispatch_queue_t queue, dispatch_block_t block) {
  if (SerialQueue* const serial = serial_of(queue)) return serial->run([&] { block(); });
  block();
}

void dispatch_after(dispatch_time_t when, dispatch_queue_t queue, dispatch_block_t block) {
  const dispatch_block_t kept = [block copy];
  const auto wait = [=] {
    std::this_thread::sleep_until(time_point_of(when));
    dispatch_async(queue, kept);
  };
  run_on_thread(wait, /*is_urgent=*/true);
}

void dispatch_apply(size_t iterations, dispatch_queue_t queue, void (^block)(size_t)) {
  const auto shared = std::make_shared<Iterations>(iterations, block);
  if (SerialQueue* const serial = serial_of(queue)) return serial->run([&] { shared->work(); });
  const std::size_t threads = std::min<std::size_t>(iterations, std::thread::hardware_concurrency());
  for (std::size_t helper = 1; helper < threads; ++helper) run_on_thread([shared] { shared->work(); });
  shared->work();
  for (std::size_t seen = 0; (seen = shared->finished) != iterations;) shared->finished.wait(seen);
}

dispatch_group_t dispatch_group_create() {
  return [DispatchCounter new];
}

void dispatch_group_enter(dispatch_group_t group) {
  const std::scoped_lock lock(counter_of(group)->_mutex);
  ++counter_of(group)->_count;
}

void dispatch_group_leave(dispatch_group_t group) {
  __attribute__((objc_precise_lifetime)) DispatchCounter* const counter = counter_of(group);
  const std::scoped_lock lock(counter->_mutex);
  if (counter->_count == 0) galvan::refuse("dispatch_group_leave has no dispatch_group_enter before it");
  if (--counter->_count != 0) return;
  for (const auto& [queue, block] : std::exchange(counter->_notifications, {})) dispatch_async(queue, block);
  counter->_changed.notify_all();
}

void dispatch_group_async(dispatch_group_t group, dispatch_queue_t queue, dispatch_block_t block) {
  dispatch_group_enter(group);
  dispatch_async(queue, ^{
    block();
    dispatch_group_leave(group);
  });
}

void dispatch_group_notify(dispatch_group_t group, dispatch_queue_t queue, dispatch_block_t block) {
  DispatchCounter* const counter = counter_of(group);
  const std::scoped_lock lock(counter->_mutex);
  if (counter->_count == 0) return dispatch_async(queue, block);
  counter->_notifications.emplace_back(queue, [block copy]);
}

intptr_t dispatch_group_wait(dispatch_group_t group, dispatch_time_t timeout) {
  DispatchCounter* const counter = counter_of(group);
  std::unique_lock lock(counter->_mutex);
  return counter->_changed.wait_until(lock, time_point_of(timeout), [&] { return counter->_count == 0; }) ? 0
                                                                                                          : 1;
}

dispatch_semaphore_t dispatch_semaphore_create(intptr_t value) {
  if (value < 0) return nil;
  DispatchCounter* const counter = [DispatchCounter new];
  counter->_count = value;
  return counter;
}

intptr_t dispatch_semaphore_wait(dispatch_semaphore_t semaphore, dispatch_time_t timeout) {
  DispatchCounter* const counter = counter_of(semaphore);
  std::unique_lock lock(counter->_mutex);
  ++counter->_waiters;
  const bool has_turn =
      counter->_changed.wait_until(lock, time_point_of(timeout), [&] { return counter->_count > 0; });
  --counter->_waiters;
  if (has_turn) --counter->_count;
  return has_turn ? 0 : 1;
}

intptr_t dispatch_semaphore_signal(dispatch_semaphore_t semaphore) {
  // The waiter may release it as soon as it wakes.
  __attribute__((objc_precise_lifetime)) DispatchCounter* const counter = counter_of(semaphore);
  const std::scoped_lock lock(counter->_mutex);
  ++counter->_count;
  counter->_changed.notify_one_of(counter->_count);
  return counter->_waiters != 0 ? 1 : 0;
}

const dispatch_block_t _dispatch_data_destructor_free = ^{
};

// It copies always, so the caller's bytes can go at once.
dispatch_data_t dispatch_data_create(const void* bytes, size_t size, dispatch_queue_t queue,
                                     dispatch_block_t destructor) {
  DispatchData* const data = [DispatchData new];
  data->_bytes.assign(static_cast<const std::byte*>(bytes), static_cast<const std::byte*>(bytes) + size);
  if (destructor == DISPATCH_DATA_DESTRUCTOR_FREE) {
    free(const_cast<void*>(bytes));
  } else if (destructor != nil) {
    dispatch_async(queue, destructor);
  }
  return data;
}

dispatch_data_t dispatch_data_create_map(dispatch_data_t data, const void** bytes, size_t* size) {
  if (bytes != nullptr) *bytes = ((DispatchData*)data)->_bytes.data();
  if (size != nullptr) *size = dispatch_data_get_size(data);
  return data;
}

size_t dispatch_data_get_size(dispatch_data_t data) {
  return ((DispatchData*)data)->_bytes.size();
}
