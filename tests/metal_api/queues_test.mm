#include <QuartzCore/QuartzCore.h>

#include "metal_test.h"

namespace galvan::test {
namespace {

using Queues = MetalTest;

TEST_F(Queues, EnqueueFixesTheOrderWhateverThreadsCommit) {
  const id<MTLBuffer> x = buffer_of({1});
  const id<MTLBuffer> y = buffer_of({0});
  const id<MTLCommandBuffer> first = [queue commandBuffer];
  const id<MTLCommandBuffer> second = [queue commandBuffer];
  EXPECT_EQ(first.status, MTLCommandBufferStatusNotEnqueued);
  [first enqueue];
  [compute(second, [&](Encoder encoder) { copy(encoder, x, y); }) commit];
  EXPECT_EQ(first.status, MTLCommandBufferStatusEnqueued);
  EXPECT_EQ(second.status, MTLCommandBufferStatusCommitted);
  compute(first, [&](Encoder encoder) { add(encoder, x, 1); });
  dispatch_async(dispatch_get_global_queue(0, 0), ^{
    [first commit];
  });
  [second waitUntilCompleted];
  EXPECT_EQ(first.status, MTLCommandBufferStatusCompleted);
  EXPECT_EQ(ints_of(y), Ints{2});
}

TEST_F(Queues, HandlersRunInOrderBeforeTheWaitEndsAndKeepWhatTheyCapture) {
  NSMutableArray* const log = [NSMutableArray new];
  const CFTimeInterval start = CACurrentMediaTime();
  id<MTLCommandBuffer> last = nil;
  for (int index = 0; index < 3; ++index) {
    @autoreleasepool {
      const id<MTLBuffer> x = buffer_of({index});
      last = compute([queue commandBufferWithUnretainedReferences],
                     [&](Encoder encoder) { add(encoder, x, 10); });
      if (index == 0)
        [last addScheduledHandler:^(id<MTLCommandBuffer>) {
          [log addObject:@"scheduled"];
        }];
      if (index < 2)
        [last addCompletedHandler:^(id<MTLCommandBuffer> done) {
          [log addObject:@(ints_of(x)[0] + 100 * done.status)];
        }];
      [last commit];
    }
  }
  [last waitUntilCompleted];
  EXPECT_EQ(text_of([log componentsJoinedByString:@" "]), "scheduled 410 411");
  EXPECT_LT(start, last.GPUStartTime);
  EXPECT_LT(last.GPUStartTime, last.GPUEndTime);
  EXPECT_LT(last.GPUEndTime, CACurrentMediaTime());
}

TEST_F(Queues, AHandlerMayWaitForWorkButNotForLaterHandlers) {
  const id<MTLBuffer> x = buffer_of({1});
  const auto wait_in_handler = [&](bool has_handler) {
    __block Ints seen;
    const id<MTLCommandBuffer> inner =
        compute([queue commandBuffer], [&](Encoder encoder) { add(encoder, x, 1); });
    if (has_handler)
      [inner addCompletedHandler:^(id<MTLCommandBuffer>){
      }];
    const id<MTLCommandBuffer> outer = [queue commandBuffer];
    [outer addCompletedHandler:^(id<MTLCommandBuffer>) {
      finish(inner);
      seen = ints_of(x);
    }];
    finish(outer);
    return seen;
  };
  EXPECT_EQ(wait_in_handler(false), Ints{2});
  EXPECT_DEATH(wait_in_handler(true), "waitUntilCompleted would never return");
}

TEST_F(Queues, WorkWaitsForValuesFromTheHostAndFromOtherQueues) {
  const id<MTLSharedEvent> event = [device newSharedEvent];
  const id<MTLBuffer> x = buffer_of({1});
  const id<MTLBuffer> y = buffer_of({0});
  const id<MTLCommandBuffer> reader = [[device newCommandQueue] commandBuffer];
  [reader encodeWaitForEvent:event value:3];
  [compute(reader, [&](Encoder encoder) { copy(encoder, x, y); }) commit];

  const id<MTLCommandBuffer> writer =
      compute([queue commandBuffer], [&](Encoder encoder) { add(encoder, x, 1); });
  [writer encodeSignalEvent:event value:1];
  [writer encodeWaitForEvent:event value:2];
  compute(writer, [&](Encoder encoder) { add(encoder, x, 1); });
  [writer encodeSignalEvent:event value:3];
  [writer commit];

  const dispatch_semaphore_t is_notified = dispatch_semaphore_create(0);
  [event notifyListener:[MTLSharedEventListener new]
                atValue:3
                  block:^(id<MTLSharedEvent>, uint64_t) {
                    dispatch_semaphore_signal(is_notified);
                  }];
  EXPECT_TRUE([event waitUntilSignaledValue:1 timeoutMS:UINT64_MAX]);
  EXPECT_FALSE([event waitUntilSignaledValue:3 timeoutMS:1]);
  // On a GPU this moves the buffer, between two uses in one command buffer.
  *static_cast<int*>(x.contents) *= 10;
  event.signaledValue = 2;
  dispatch_semaphore_wait(is_notified, DISPATCH_TIME_FOREVER);
  [reader waitUntilCompleted];
  EXPECT_EQ(ints_of(y), Ints{21});
}

TEST_F(Queues, AStrayWriteFailsItsCommandBufferAlone) {
  const id<MTLBuffer> x = buffer_of({0});
  const id<MTLSharedEvent> event = [device newSharedEvent];
  const id<MTLCommandBuffer> commands = compute([queue commandBuffer], [&](Encoder encoder) {
    add(encoder, x, 1, 2);
    encoder.label = @"layer 3";
  });
  commands.label = @"step 7";
  [commands encodeSignalEvent:event value:1];
  EXPECT_HAS(finish(commands), "step 7 / layer 3");
  EXPECT_EQ(commands.error.code, MTLCommandBufferErrorPageFault);
  EXPECT_EQ(event.signaledValue, 1);
  const id<MTLBuffer> y = buffer_of({0});
  run([&](Encoder encoder) { add(encoder, y, 1); });
  EXPECT_EQ(ints_of(y), Ints{1});
}

}  // namespace
}  // namespace galvan::test
