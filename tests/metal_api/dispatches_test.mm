#include <numeric>

#include "metal_test.h"

namespace galvan::test {
namespace {

using Dispatches = MetalTest;

TEST_F(Dispatches, EachKeepsTheBindingsOfItsMoment) {
  const id<MTLBuffer> x = buffer_of({1, 2, 3, 4});
  run([&](Encoder encoder) {
    add(encoder, x, 10);
    [encoder setBufferOffset:8 atIndex:0];
    [encoder dispatchThreadgroups:MTLSizeMake(2, 1, 1) threadsPerThreadgroup:MTLSizeMake(1, 1, 1)];
    add(encoder, x, 100, 1, 3);
    dispatch(encoder, 0);
    [encoder setComputePipelineState:kernel(@"reverse")];
    [encoder setBufferOffset:0 atIndex:0];
    [encoder setThreadgroupMemoryLength:16 atIndex:1];
    dispatch(encoder, 4);
  });
  EXPECT_EQ(ints_of(x), (Ints{114, 13, 2, 11}));
}

TEST_F(Dispatches, ThoseOfAConcurrentEncoderKeepTheirBindingsAndTheirBarriers) {
  constexpr int count = 20;
  const id<MTLBuffer> x = buffer_of(Ints(count));
  const id<MTLBuffer> y = buffer_of(Ints(count));
  const auto encode = [&](Encoder encoder) {
    for (int place = count - 1; place > 0; --place) add(encoder, x, place, 1, place);
    [encoder memoryBarrierWithScope:MTLBarrierScopeBuffers];
    copy(encoder, x, y, count);
    const id<MTLResource> results = y;
    [encoder memoryBarrierWithResources:&results count:1];
    add(encoder, y, 100, 1, count - 1);
  };
  EXPECT_EQ(finish(compute([queue commandBuffer], encode, MTLDispatchTypeConcurrent)), "");
  Ints expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  expected.back() += 100;
  EXPECT_EQ(ints_of(y), expected);
}

TEST_F(Dispatches, AKernelMayReachBackFromItsOffset) {
  const id<MTLComputePipelineState> state = pipeline_of([library_of(R"(
    kernel void k(device const int* x, device int* y, uint i [[thread_position_in_grid]]) {
      y[-int(i)] = x[int(i) - 2];
    })") newFunctionWithName:@"k"]);
  const id<MTLBuffer> y = buffer_of({0, 0, 0, 0, 0});
  run([&](Encoder encoder) {
    [encoder setComputePipelineState:state];
    [encoder setBuffer:buffer_of({1, 2, 3, 4}) offset:8 atIndex:0];
    [encoder setBuffer:y offset:12 atIndex:1];
    dispatch(encoder, 4);
  });
  EXPECT_EQ(ints_of(y), (Ints{4, 3, 2, 1, 0}));
}

TEST_F(Dispatches, AnIndirectGridComesFromEarlierWork) {
  const id<MTLBuffer> counts = buffer_of({9, 0, 1, 1});
  const id<MTLBuffer> x = buffer_of({0});
  run([&](Encoder encoder) {
    add(encoder, counts, 3, 1, 1);
    [encoder setComputePipelineState:kernel(@"tally")];
    [encoder setBuffer:x offset:0 atIndex:0];
    [encoder dispatchThreadgroupsWithIndirectBuffer:counts
                               indirectBufferOffset:4
                              threadsPerThreadgroup:MTLSizeMake(2, 2, 1)];
  });
  EXPECT_EQ(ints_of(x), Ints{12});
}

TEST_F(Dispatches, IndirectCommandsAreReadWhenTheyRun) {
  MTLComputePipelineDescriptor* const pipeline = [MTLComputePipelineDescriptor new];
  pipeline.computeFunction = [library_of(source) newFunctionWithName:@"add"];
  pipeline.supportIndirectCommandBuffers = YES;
  MTLIndirectCommandBufferDescriptor* const descriptor = [MTLIndirectCommandBufferDescriptor new];
  descriptor.commandTypes = MTLIndirectCommandTypeConcurrentDispatchThreads;
  descriptor.inheritBuffers = descriptor.inheritPipelineState = NO;
  const id<MTLIndirectCommandBuffer> list = [device newIndirectCommandBufferWithDescriptor:descriptor
                                                                           maxCommandCount:3
                                                                                   options:0];
  const id<MTLBuffer> x = buffer_of({0, 0});
  const id<MTLBuffer> steps = buffer_of({1, 10});
  const id<MTLCommandBuffer> commands = compute([queue commandBuffer], [&](Encoder encoder) {
    [encoder executeCommandsInBuffer:list withRange:NSMakeRange(0, 3)];
  });
  for (NSUInteger index = 0; index < 2; ++index) {
    const id<MTLIndirectComputeCommand> command = [list indirectComputeCommandAtIndex:index];
    [command setComputePipelineState:[device newComputePipelineStateWithDescriptor:pipeline
                                                                           options:0
                                                                        reflection:nullptr
                                                                             error:nullptr]];
    [command setKernelBuffer:x offset:0 atIndex:0];
    [command setKernelBuffer:steps offset:4 * index atIndex:1];
    [command concurrentDispatchThreads:MTLSizeMake(index + 1, 1, 1)
                 threadsPerThreadgroup:MTLSizeMake(1, 1, 1)];
    [command setBarrier];
  }
  EXPECT_EQ(finish(commands), "");
  EXPECT_EQ(ints_of(x), (Ints{11, 10}));
}

TEST_F(Dispatches, WhatTheConstantsLeaveUnusedNeedsNoBinding) {
  const id<MTLLibrary> library = library_of(R"(constant bool adds [[function_constant(0)]];
    kernel void k(device int* x, device const int* more, constant int4& never) { *x = adds ? *more : 5; })");
  const id<MTLBuffer> x = buffer_of({0});
  const auto run_with = [&](bool adds) {
    MTLFunctionConstantValues* const values = [MTLFunctionConstantValues new];
    [values setConstantValue:&adds type:MTLDataTypeBool atIndex:0];
    run([&](Encoder encoder) {
      [encoder setComputePipelineState:pipeline_of([library newFunctionWithName:@"k"
                                                                 constantValues:values
                                                                          error:nullptr])];
      [encoder setBuffer:x offset:0 atIndex:0];
      dispatch(encoder, 1);
    });
  };
  run_with(false);
  EXPECT_EQ(ints_of(x), Ints{5});
  EXPECT_DEATH(run_with(true), "parameter 'more' .buffer 1. has no binding");
}

TEST_F(Dispatches, AWriteJustPastThreadgroupMemoryIsLeftToTheSanitizer) {
  const id<MTLComputePipelineState> clear = pipeline_of([library_of(
      "kernel void k(threadgroup volatile int* tile, uint i [[thread_position_in_grid]]) { tile[i] = 0; }")
      newFunctionWithName:@"k"]);
  const auto fails = [&](NSUInteger bytes, NSUInteger threads) {
    return !finish(compute([queue commandBuffer], [&](Encoder encoder) {
              [encoder setComputePipelineState:clear];
              [encoder setThreadgroupMemoryLength:bytes atIndex:0];
              dispatch(encoder, threads);
            })).empty();
  };
  EXPECT_FALSE(fails(16, 4));
  EXPECT_EQ(fails(16, 132), getenv("GALVAN_SANITIZE") != nullptr);
  EXPECT_TRUE(fails(16, 133));
  EXPECT_TRUE(fails(0, 1));
}

using Validation = MetalTest;

TEST_F(Validation, OfBindingsAndLimits) {
  const id<MTLBuffer> x = buffer_of({0, 0});
  const auto after_add = [&](void (^change)(Encoder)) {
    run([&](Encoder encoder) {
      add(encoder, x, 1);
      change(encoder);
      dispatch(encoder, 1);
    });
  };
  static const char bytes[4097] = {};
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBuffer:nil offset:0 atIndex:0];
               }),
               "'add'.*'x'.*no binding");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBytes:bytes length:2 atIndex:1];
               }),
               "'step'.* has 2 bytes.*int takes 4");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBufferOffset:2 atIndex:0];
               }),
               "misaligned offset 2");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBufferOffset:12 atIndex:0];
               }),
               "beyond its buffer of 8 bytes");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBuffer:x offset:0 atIndex:31];
               }),
               "index 31 is out of range");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setBytes:bytes length:4097 atIndex:1];
               }),
               "the limit is 4096");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setThreadgroupMemoryLength:20 atIndex:0];
               }),
               "no multiple of 16");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e dispatchThreadgroups:MTLSizeMake(1, 1, 1) threadsPerThreadgroup:MTLSizeMake(64, 32, 1)];
               }),
               "64x32x1 must have 1 to 1024");
  EXPECT_DEATH(after_add(^(Encoder e) {
                 [e setComputePipelineState:kernel(@"reverse")];
                 [e setThreadgroupMemoryLength:32784 atIndex:1];
               }),
               "the limit is 32768");
  EXPECT_DEATH(run([](Encoder encoder) { dispatch(encoder, 1); }), "no pipeline state");
  EXPECT_DEATH(run_blits([&](Blits blits) { [blits fillBuffer:x range:NSMakeRange(4, 8) value:0]; }),
               "8 bytes at the offset 4 of a buffer of 8");
  EXPECT_DEATH([x didModifyRange:NSMakeRange(0, 4)], "managed");
}

TEST_F(Validation, OfTheOrderOfCalls) {
  const id<MTLCommandBuffer> commands = [queue commandBuffer];
  const Encoder encoder = [commands computeCommandEncoder];
  EXPECT_DEATH([commands commit], "commit is sent to a command buffer whose encoder has had no endEncoding");
  EXPECT_DEATH([commands blitCommandEncoder], "no endEncoding");
  [encoder endEncoding];
  EXPECT_DEATH([encoder setBuffer:nil offset:0 atIndex:0],
               "setBuffer:offset:atIndex: is sent to an encoder that has ended");
  EXPECT_DEATH([commands waitUntilCompleted], "has not been committed");
  [commands commit];
  EXPECT_DEATH([commands commit], "commit is sent to a command buffer that has been committed");
  EXPECT_DEATH([commands addCompletedHandler:^(id<MTLCommandBuffer>){
               }],
               "has been committed");
}

TEST_F(Validation, WhatIsMissingEndsWithItsName) {
  EXPECT_DEATH([device performSelector:@selector(minimumTextureCount)],
               "GalvanDevice minimumTextureCount. is not implemented");
  EXPECT_DEATH([objc_lookUpClass("MTLRenderPassDescriptor") new],
               "class MTLRenderPassDescriptor is not implemented");
  EXPECT_EQ(NSClassFromString(@"MTLRenderPassDescriptor"), Nil);
  EXPECT_FALSE([device supportsFamily:MTLGPUFamilyMetal4]);
  EXPECT_HAS(text_of(device.name), "Galvan");
}

}  // namespace
}  // namespace galvan::test
