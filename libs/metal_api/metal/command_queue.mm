#include <QuartzCore/QuartzCore.h>

#include <deque>
#include <thread>
#include <utility>

#include "dispatch/condition.h"
#include "dispatch/threads.h"
#include "execution/runner.h"
#include "metal/objects.h"

using namespace galvan::metal_api;
using galvan::refuse;
using galvan::dispatch::SerialQueue;

constexpr std::size_t most_spare_lists = 4;

NSErrorDomain const MTLCommandBufferErrorDomain = @"MTLCommandBufferErrorDomain";

@implementation MTLComputePassDescriptor

+ (MTLComputePassDescriptor*)computePassDescriptor {
  return [self new];
}

@end

@implementation MTLCommandBufferDescriptor

- (instancetype)init {
  _retainedReferences = YES;
  return self;
}

@end

@interface GalvanCommandQueue () {
 @public
  /// Also for the state of its command buffers.
  std::mutex _mutex;
  galvan::dispatch::Condition _changed;
  /// Those that have their place, from the first that is not committed on.
  std::deque<GalvanCommandBuffer*> _enqueued;
  std::uint64_t _last_number;
  /// Scheduled, and not complete.
  std::size_t _in_flight;
  std::size_t _pending_handlers;
  /// Which runs handlers now.
  std::atomic<std::thread::id> _handling_thread;
  bool _is_blocked;
  /// The latest that the host knows to be complete.
  std::atomic<std::uint64_t> _known_complete;
  NSMutableSet<GalvanResidencySet*>* _residency_sets;
  /// Lists that have run, for their memory.
  std::vector<CommandList> _spare_lists;

  std::optional<Runner> _runner;
  std::shared_ptr<SerialQueue> _work;
  /// Apart from the work, so that a handler may wait for an event.
  std::shared_ptr<SerialQueue> _handlers;
}
@end

@interface GalvanCommandBuffer ()
- (instancetype)initWithQueue:(GalvanCommandQueue*)queue retainedReferences:(BOOL)retains;
@end

@implementation GalvanCommandQueue {
  NSUInteger _max_in_flight;
}

- (instancetype)initWithDevice:(GalvanDevice*)device maxCommandBufferCount:(NSUInteger)count {
  self = [self initWithDevice:device];
  _max_in_flight = std::max<NSUInteger>(count, 1);
  _residency_sets = [NSMutableSet new];
  or_refuse([&] { _runner.emplace(*device->_context); });
  _work = std::make_shared<SerialQueue>();
  _handlers = std::make_shared<SerialQueue>();
  return self;
}

- (id<MTLCommandBuffer>)commandBufferRetaining:(BOOL)retains {
  GalvanCommandBuffer* const commands = [[GalvanCommandBuffer alloc] initWithQueue:self
                                                                retainedReferences:retains];
  std::unique_lock lock(_mutex);
  _changed.wait(lock, [&] { return _in_flight < _max_in_flight; });
  if (!_spare_lists.empty()) {
    commands->_list = std::move(_spare_lists.back());
    _spare_lists.pop_back();
  }
  return commands;
}

- (id<MTLCommandBuffer>)commandBuffer {
  return [self commandBufferRetaining:YES];
}
- (id<MTLCommandBuffer>)commandBufferWithUnretainedReferences {
  return [self commandBufferRetaining:NO];
}

- (id<MTLCommandBuffer>)commandBufferWithDescriptor:(MTLCommandBufferDescriptor*)descriptor {
  return [self commandBufferRetaining:descriptor.retainedReferences];
}

- (void)addResidencySet:(id<MTLResidencySet>)set {
  [self addResidencySets:&set count:1];
}
- (void)removeResidencySet:(id<MTLResidencySet>)set {
  [self removeResidencySets:&set count:1];
}

- (void)addResidencySets:(const id<MTLResidencySet>[])sets count:(NSUInteger)count {
  const std::scoped_lock lock(_mutex);
  for (NSUInteger index = 0; index < count; ++index)
    [_residency_sets addObject:(GalvanResidencySet*)sets[index]];
}

- (void)removeResidencySets:(const id<MTLResidencySet>[])sets count:(NSUInteger)count {
  const std::scoped_lock lock(_mutex);
  for (NSUInteger index = 0; index < count; ++index)
    [_residency_sets removeObject:(GalvanResidencySet*)sets[index]];
}

@end

@implementation GalvanCommandBuffer {
  GalvanCommandQueue* _queue;
  std::atomic<MTLCommandBufferStatus> _status;
  /// Its place in the queue, from 1.
  std::uint64_t _number;
  std::uint64_t _known_complete;
  std::vector<GalvanResidencySet*> _residency_sets;
  std::vector<Extent> _resident;
  std::vector<MTLCommandBufferHandler> _scheduled_handlers;
  std::vector<MTLCommandBufferHandler> _completed_handlers;
  /// The handlers too have run.
  bool _is_past_scheduling;
  bool _is_past_completion;
  NSError* _error;
}

@synthesize retainedReferences = _retainedReferences, kernelStartTime = _kernelStartTime,
            kernelEndTime = _kernelEndTime, GPUStartTime = _gpuStartTime, GPUEndTime = _gpuEndTime;

- (instancetype)initWithQueue:(GalvanCommandQueue*)queue retainedReferences:(BOOL)retains {
  static std::atomic<std::uint64_t> last_id = 0;
  self = [self initWithDevice:queue->_device];
  _id = ++last_id;
  _queue = queue;
  _retainedReferences = retains;
  return self;
}

- (id<MTLCommandQueue>)commandQueue {
  return _queue;
}

- (early_access::Position)position {
  return {(__bridge void*)_queue, _number};
}

- (void)noteKnownComplete {
  if (!_device->_context->is_sanitized) return;
  for (std::uint64_t known = _queue->_known_complete; known < _number;)
    if (_queue->_known_complete.compare_exchange_weak(known, _number)) break;
  early_access::allow([self position]);
}

- (MTLCommandBufferStatus)status {
  const MTLCommandBufferStatus status = _status;
  if (status >= MTLCommandBufferStatusCompleted) [self noteKnownComplete];
  return status;
}

- (NSError*)error {
  return _status == MTLCommandBufferStatusError ? _error : nil;
}

- (void)checkUncommitted:(SEL)selector {
  if (_status >= MTLCommandBufferStatusCommitted)
    refuse("{} is sent to a command buffer that has been committed", sel_getName(selector));
}

- (void)checkOpen:(SEL)selector {
  [self checkUncommitted:selector];
  if (_is_encoding)
    refuse("{} is sent to a command buffer whose encoder has had no endEncoding", sel_getName(selector));
}

- (id<MTLComputeCommandEncoder>)computeCommandEncoder {
  return [self computeCommandEncoderWithDispatchType:MTLDispatchTypeSerial];
}

- (id<MTLComputeCommandEncoder>)computeCommandEncoderWithDescriptor:(MTLComputePassDescriptor*)descriptor {
  return [self computeCommandEncoderWithDispatchType:descriptor.dispatchType];
}

- (id<MTLComputeCommandEncoder>)computeCommandEncoderWithDispatchType:(MTLDispatchType)type {
  [self checkOpen:@selector(computeCommandEncoder)];
  return [[GalvanComputeCommandEncoder alloc] initWithCommandBuffer:self dispatchType:type];
}

- (id<MTLBlitCommandEncoder>)blitCommandEncoder {
  [self checkOpen:_cmd];
  return [[GalvanBlitCommandEncoder alloc] initWithCommandBuffer:self dispatchType:MTLDispatchTypeSerial];
}

- (void)useEvent:(id<MTLEvent>)event value:(uint64_t)value isSignal:(bool)is_signal selector:(SEL)selector {
  [self checkOpen:selector];
  if (event == nil) refuse("{} got nil", sel_getName(selector));
  keep(self, event);
  _list.commands.emplace_back(UseEvent{&((GalvanEvent*)event)->_event, value, is_signal});
}

- (void)encodeWaitForEvent:(id<MTLEvent>)event value:(uint64_t)value {
  [self useEvent:event value:value isSignal:false selector:_cmd];
}

- (void)encodeSignalEvent:(id<MTLEvent>)event value:(uint64_t)value {
  [self useEvent:event value:value isSignal:true selector:_cmd];
}

- (void)useResidencySet:(id<MTLResidencySet>)set {
  [self useResidencySets:&set count:1];
}

- (void)useResidencySets:(const id<MTLResidencySet>[])sets count:(NSUInteger)count {
  for (NSUInteger index = 0; index < count; ++index)
    _residency_sets.push_back((GalvanResidencySet*)sets[index]);
}

- (void)pushDebugGroup:(NSString*)name {
  _debug_groups.emplace_back(galvan::text_of(name));
}

- (void)popDebugGroup {
  if (_debug_groups.empty()) refuse("popDebugGroup has no pushDebugGroup before it");
  _debug_groups.pop_back();
}

- (void)addScheduledHandler:(MTLCommandBufferHandler)handler {
  [self checkUncommitted:_cmd];
  _scheduled_handlers.push_back([handler copy]);
}

- (void)addCompletedHandler:(MTLCommandBufferHandler)handler {
  [self checkUncommitted:_cmd];
  _completed_handlers.push_back([handler copy]);
}

- (void)takePlace {
  _number = ++_queue->_last_number;
  _queue->_enqueued.push_back(self);
  _status = MTLCommandBufferStatusEnqueued;
}

- (void)enqueue {
  const std::scoped_lock lock(_queue->_mutex);
  if (_number != 0) refuse("enqueue is sent to a command buffer that has its place already");
  [self takePlace];
}

- (void)commit {
  __attribute__((objc_precise_lifetime)) GalvanCommandQueue* const queue = _queue;
  std::unique_lock lock(queue->_mutex);
  [self checkOpen:_cmd];
  if (_number == 0) [self takePlace];
  _status = MTLCommandBufferStatusCommitted;
  _kernelStartTime = CACurrentMediaTime();
  const bool is_sanitized = _device->_context->is_sanitized;
  if (is_sanitized || !_device->_context->is_unified) [self noteResidentMemory];
  _known_complete = queue->_known_complete;
  for (auto& order = queue->_enqueued;
       !order.empty() && order.front()->_status == MTLCommandBufferStatusCommitted; order.pop_front())
    [order.front() schedule];
  // The host can be kept from results only once they are there.
  if (is_sanitized) queue->_changed.wait(lock, [&] { return queue->_in_flight == 0 || queue->_is_blocked; });
}

- (void)noteResidentMemory {
  for (GalvanResidencySet* set in _queue->_residency_sets) _residency_sets.push_back(set);
  for (GalvanResidencySet* set : _residency_sets) {
    for (GalvanAllocation* allocation in set.committed) {
      if (!must_be_resident(*_device->_context, allocation->_extent)) continue;
      keep(self, allocation);
      _resident.push_back(allocation->_extent);
    }
  }
}

/// With the queue's lock. Handlers run in the queue's order, and `is_past` is set behind them.
- (void)callHandlers:(std::vector<MTLCommandBufferHandler>&)handlers thenSet:(bool&)is_past {
  if (handlers.empty() && _queue->_pending_handlers == 0) {
    is_past = true;
    return;
  }
  ++_queue->_pending_handlers;
  _queue->_handlers->add([self, &handlers, &is_past] {
    const bool is_completion = &handlers == &_completed_handlers;
    if (is_completion && !handlers.empty()) [self noteKnownComplete];
    _queue->_handling_thread = std::this_thread::get_id();
    for (const auto& handler : std::exchange(handlers, {})) handler(self);
    _queue->_handling_thread = std::thread::id();
    if (is_completion) _kept = {};
    const std::scoped_lock lock(_queue->_mutex);
    --_queue->_pending_handlers;
    is_past = true;
    _queue->_changed.notify_all();
  });
}

- (void)schedule {
  _status = MTLCommandBufferStatusScheduled;
  _kernelEndTime = CACurrentMediaTime();
  ++_queue->_in_flight;
  _is_past_scheduling = _scheduled_handlers.empty();
  if (!_is_past_scheduling) [self callHandlers:_scheduled_handlers thenSet:_is_past_scheduling];
  _queue->_work->add([self] { [self run]; });
  _queue->_changed.notify_all();
}

- (void)run {
  const auto set_blocked = [&](bool is_blocked) {
    const std::scoped_lock lock(_queue->_mutex);
    _queue->_is_blocked = is_blocked;
    _queue->_changed.notify_all();
  };
  _gpuStartTime = CACurrentMediaTime();
  const std::optional<galvan::Error> failure =
      _queue->_runner->run({_list, std::string(galvan::text_of(self.label)), [self position], _known_complete,
                            std::move(_resident), set_blocked});
  _gpuEndTime = CACurrentMediaTime();
  if (failure) {
    const MTLCommandBufferError code =
        failure->kind() == galvan::ErrorKind::out_of_memory  ? MTLCommandBufferErrorOutOfMemory
        : failure->kind() == galvan::ErrorKind::device_fault ? MTLCommandBufferErrorPageFault
                                                             : MTLCommandBufferErrorInternal;
    NSError* error = nil;
    galvan::set_error(&error, MTLCommandBufferErrorDomain, code, failure->what());
    _error = error;
  }
  _list.clear();
  // A handler in C++ does not retain the buffers that it reads.
  if (_completed_handlers.empty()) _kept = {};
  _residency_sets = {};

  const std::scoped_lock lock(_queue->_mutex);
  if (_queue->_spare_lists.size() < most_spare_lists) _queue->_spare_lists.push_back(std::move(_list));
  _status = failure ? MTLCommandBufferStatusError : MTLCommandBufferStatusCompleted;
  --_queue->_in_flight;
  [self callHandlers:_completed_handlers thenSet:_is_past_completion];
  _queue->_changed.notify_all();
}

- (void)waitUntil:(MTLCommandBufferStatus)status selector:(SEL)selector {
  const bool is_completion = status == MTLCommandBufferStatusCompleted;
  std::unique_lock lock(_queue->_mutex);
  // Another thread may yet commit one that has its place.
  if (_number == 0)
    refuse("{} is sent to a command buffer that has not been committed", sel_getName(selector));
  if (_queue->_handling_thread != std::this_thread::get_id())
    return _queue->_changed.wait(lock,
                                 [&] { return is_completion ? _is_past_completion : _is_past_scheduling; });
  // Handlers take turns, so one of them can wait for work alone.
  if (!_scheduled_handlers.empty() || (is_completion && !_completed_handlers.empty()))
    refuse("{} would never return: it is called in a handler, and waits for later handlers of the same queue",
           sel_getName(selector));
  _queue->_changed.wait(lock, [&] { return _status >= status; });
}

- (void)waitUntilScheduled {
  [self waitUntil:MTLCommandBufferStatusScheduled selector:_cmd];
}

- (void)waitUntilCompleted {
  [self waitUntil:MTLCommandBufferStatusCompleted selector:_cmd];
  [self noteKnownComplete];
}

@end
