#include <thread>

#include "dispatch/condition.h"
#include "galvan/limits.h"
#include "metal/objects.h"
#include "support/files/read.h"

using namespace galvan::metal_api;
using galvan::Library;
using galvan::string_of;
using galvan::text_of;

@implementation GalvanObject

- (instancetype)initWithDevice:(GalvanDevice*)device {
  _device = device;
  return self;
}

- (id<MTLDevice>)device {
  return _device;
}

@end

@implementation MTLArchitecture

- (instancetype)initWithName:(NSString*)name {
  _name = name;
  return self;
}

@end

@implementation GalvanDevice

@synthesize name = _name, architecture = _architecture;

- (instancetype)initWithDevice:(const galvan::Device&)device {
  _context = new Context(device);
  // With cores to spare, waiters stay awake through a typical command buffer, as CUDA's own do.
  if (!_context->is_unified && std::thread::hardware_concurrency() >= 8)
    galvan::dispatch::Condition::set_awake_time(std::chrono::milliseconds(10));
  _name = string_of(fmt::format("Galvan ({})", device.name()));
  // Programs read the generation and the size from the end. The 13th is the first of the family Apple7.
  _architecture =
      [[MTLArchitecture alloc] initWithName:string_of(fmt::format("galvan_{}_g13s", device.architecture()))];
  return self;
}

- (NSString*)description {
  return _name;
}

- (uint64_t)registryID {
  return std::hash<std::string>()(_context->device.stable_id());
}

- (MTLDeviceLocation)location {
  return _context->is_unified ? MTLDeviceLocationBuiltIn : MTLDeviceLocationUnspecified;
}

- (BOOL)isLowPower {
  return NO;
}
- (BOOL)isHeadless {
  return YES;
}
- (BOOL)isRemovable {
  return NO;
}
- (BOOL)supportsRaytracing {
  return NO;
}
- (BOOL)supportsDynamicLibraries {
  return NO;
}
- (BOOL)supportsFunctionPointers {
  return NO;
}
- (BOOL)supportsCounterSampling:(MTLCounterSamplingPoint)point {
  return NO;
}

// For compute. Metal4 would also promise its own queues, allocators and argument tables.
- (BOOL)supportsFamily:(MTLGPUFamily)family {
  return (family >= MTLGPUFamilyApple1 && family <= MTLGPUFamilyApple7) ||
         (family >= MTLGPUFamilyCommon1 && family <= MTLGPUFamilyCommon3) || family == MTLGPUFamilyMac1 ||
         family == MTLGPUFamilyMac2 || family == MTLGPUFamilyMetal3;
}

- (BOOL)hasUnifiedMemory {
  return _context->is_unified;
}

- (uint64_t)recommendedMaxWorkingSetSize {
  return _context->device.recommended_working_set();
}

- (NSUInteger)currentAllocatedSize {
  return _context->allocated_bytes;
}

- (NSUInteger)maxBufferLength {
  return _context->device.limits().max_buffer_bytes;
}

- (NSUInteger)maxThreadgroupMemoryLength {
  return _context->device.limits().max_threadgroup_memory_bytes;
}

- (MTLSize)maxThreadsPerThreadgroup {
  const NSUInteger limit = _context->device.limits().max_threads_per_threadgroup;
  return {limit, limit, limit};
}

- (id<MTLCommandQueue>)newCommandQueue {
  return [self newCommandQueueWithMaxCommandBufferCount:64];
}

- (id<MTLCommandQueue>)newCommandQueueWithMaxCommandBufferCount:(NSUInteger)count {
  return [[GalvanCommandQueue alloc] initWithDevice:self maxCommandBufferCount:count];
}

- (id<MTLFence>)newFence {
  return [[GalvanFence alloc] initWithDevice:self];
}

- (id<MTLEvent>)newEvent {
  return [self newSharedEvent];
}

- (id<MTLSharedEvent>)newSharedEvent {
  return [[GalvanEvent alloc] initWithDevice:self];
}

- (id<MTLIndirectCommandBuffer>)newIndirectCommandBufferWithDescriptor:
                                    (MTLIndirectCommandBufferDescriptor*)descriptor
                                                       maxCommandCount:(NSUInteger)count
                                                               options:(MTLResourceOptions)options {
  return [[GalvanIndirectCommandBuffer alloc] initWithDevice:self descriptor:descriptor count:count];
}

- (id<MTLBuffer>)newBufferWithLength:(NSUInteger)length options:(MTLResourceOptions)options {
  return [[GalvanBuffer alloc] initWithDevice:self length:length options:options];
}

- (id<MTLBuffer>)newBufferWithBytes:(const void*)bytes
                             length:(NSUInteger)length
                            options:(MTLResourceOptions)options {
  GalvanBuffer* const buffer = [[GalvanBuffer alloc] initWithDevice:self length:length options:options];
  if (buffer == nil) return nil;
  if (bytes == nullptr) galvan::refuse("newBufferWithBytes got a null pointer");
  if (buffer.storageMode == MTLStorageModePrivate)
    galvan::refuse("newBufferWithBytes cannot make a private buffer; copy into one with a blit");
  buffer->_memory->write(0, {static_cast<const std::byte*>(bytes), length});
  return buffer;
}

- (id<MTLBuffer>)newBufferWithBytesNoCopy:(void*)bytes
                                   length:(NSUInteger)length
                                  options:(MTLResourceOptions)options
                              deallocator:(void (^)(void*, NSUInteger))deallocator {
  return [[GalvanBuffer alloc] initWithDevice:self
                                  bytesNoCopy:std::span(static_cast<std::byte*>(bytes), length)
                                      options:options
                                  deallocator:deallocator];
}

- (MTLSizeAndAlign)heapBufferSizeAndAlignWithLength:(NSUInteger)length options:(MTLResourceOptions)options {
  return [GalvanHeap sizeAndAlignWithLength:length];
}

- (id<MTLTexture>)newTextureWithDescriptor:(MTLTextureDescriptor*)descriptor {
  return [[GalvanTexture alloc] initWithDevice:self descriptor:descriptor];
}

- (id<MTLSamplerState>)newSamplerStateWithDescriptor:(MTLSamplerDescriptor*)descriptor {
  return [[GalvanSamplerState alloc] initWithDevice:self descriptor:descriptor];
}

- (NSUInteger)minimumLinearTextureAlignmentForPixelFormat:(MTLPixelFormat)format {
  return or_refuse([&] { return galvan::size_of(static_cast<galvan::PixelFormat>(format)); });
}

- (MTLSizeAndAlign)heapTextureSizeAndAlignWithDescriptor:(MTLTextureDescriptor*)descriptor {
  return [GalvanHeap sizeAndAlignWithLength:[GalvanTexture lengthWithDescriptor:descriptor]];
}

- (id<MTLHeap>)newHeapWithDescriptor:(MTLHeapDescriptor*)descriptor {
  return [[GalvanHeap alloc] initWithDevice:self descriptor:descriptor];
}

- (id<MTLResidencySet>)newResidencySetWithDescriptor:(MTLResidencySetDescriptor*)descriptor
                                               error:(NSError**)error {
  if (error != nullptr) *error = nil;
  GalvanResidencySet* const set = [[GalvanResidencySet alloc] initWithDevice:self];
  set.label = descriptor.label;
  return set;
}

- (id<MTLLibrary>)newDefaultLibrary {
  return [self newDefaultLibraryWithBundle:NSBundle.mainBundle error:nullptr];
}

- (id<MTLLibrary>)newDefaultLibraryWithBundle:(NSBundle*)bundle error:(NSError**)error {
  return [self newLibraryWithFile:[bundle.resourcePath stringByAppendingPathComponent:@"default.metallib"]
                            error:error];
}

- (id<MTLLibrary>)newLibraryWithFile:(NSString*)path error:(NSError**)error {
  const auto open = [&] {
    const std::string bytes = galvan::read_file(text_of(path));
    return Library::from_bytes(without_service_frame(std::as_bytes(std::span(bytes))), text_of(path));
  };
  return [[GalvanLibrary alloc] initWithDevice:self open:open error:error];
}

- (id<MTLLibrary>)newLibraryWithURL:(NSURL*)url error:(NSError**)error {
  return [self newLibraryWithFile:url.path error:error];
}

- (id<MTLLibrary>)newLibraryWithData:(dispatch_data_t)data error:(NSError**)error {
  const void* start = nullptr;
  std::size_t size = 0;
  __attribute__((objc_precise_lifetime)) const dispatch_data_t map =
      dispatch_data_create_map(data, &start, &size);
  const auto open = [&] {
    return Library::from_bytes(without_service_frame({static_cast<const std::byte*>(start), size}));
  };
  return [[GalvanLibrary alloc] initWithDevice:self open:open error:error];
}

- (id<MTLLibrary>)newLibraryWithSource:(NSString*)source
                               options:(MTLCompileOptions*)options
                                 error:(NSError**)error {
  const auto open = [&] {
    return Library::from_source(text_of(source), compile_options_of(options), "program_source");
  };
  return [[GalvanLibrary alloc] initWithDevice:self open:open error:error];
}

// The program may change the source and the options once this returns.
- (void)newLibraryWithSource:(NSString*)source
                     options:(MTLCompileOptions*)options
           completionHandler:(MTLNewLibraryCompletionHandler)handler {
  NSError* error = nil;
  const id<MTLLibrary> library = [self newLibraryWithSource:source options:options error:&error];
  dispatch_async(dispatch_get_global_queue(0, 0), ^{
    handler(library, error);
  });
}

- (id<MTLComputePipelineState>)newComputePipelineStateWithFunction:(id<MTLFunction>)function
                                                             error:(NSError**)error {
  return [self newComputePipelineStateWithFunction:function
                                           options:MTLPipelineOptionNone
                                        reflection:nullptr
                                             error:error];
}

- (id<MTLComputePipelineState>)
    newComputePipelineStateWithFunction:(id<MTLFunction>)function
                                options:(MTLPipelineOption)options
                             reflection:(MTLAutoreleasedComputePipelineReflection*)reflection
                                  error:(NSError**)error {
  MTLComputePipelineDescriptor* const descriptor = [MTLComputePipelineDescriptor new];
  descriptor.computeFunction = function;
  return [self newComputePipelineStateWithDescriptor:descriptor
                                             options:options
                                          reflection:reflection
                                               error:error];
}

- (id<MTLComputePipelineState>)
    newComputePipelineStateWithDescriptor:(MTLComputePipelineDescriptor*)descriptor
                                  options:(MTLPipelineOption)options
                               reflection:(MTLAutoreleasedComputePipelineReflection*)reflection
                                    error:(NSError**)error {
  GalvanComputePipelineState* const state = [[GalvanComputePipelineState alloc] initWithDescriptor:descriptor
                                                                                             error:error];
  if (reflection != nullptr) {
    const bool is_wanted = state != nil && options != MTLPipelineOptionNone;
    *reflection =
        is_wanted ? [[MTLComputePipelineReflection alloc] initWithPipeline:state->_kernel->pipeline] : nil;
  }
  return state;
}

- (void)newComputePipelineStateWithFunction:(id<MTLFunction>)function
                          completionHandler:(MTLNewComputePipelineStateCompletionHandler)handler {
  dispatch_async(dispatch_get_global_queue(0, 0), ^{
    NSError* error = nil;
    const id<MTLComputePipelineState> state = [self newComputePipelineStateWithFunction:function
                                                                                  error:&error];
    handler(state, error);
  });
}

- (BOOL)supportsFeatureSet:(MTLFeatureSet)set {
  return set >= MTLFeatureSet_macOS_GPUFamily1_v1 && set <= MTLFeatureSet_macOS_GPUFamily2_v1;
}

- (BOOL)supportsTextureSampleCount:(NSUInteger)count {
  return count == 1;
}

- (BOOL)supports32BitFloatFiltering {
  return YES;
}

- (MTLArgumentBuffersTier)argumentBuffersSupport {
  return MTLArgumentBuffersTier2;
}

- (MTLReadWriteTextureTier)readWriteTextureSupport {
  return MTLReadWriteTextureTier2;
}

@end

id<MTLDevice> MTLCreateSystemDefaultDevice() {
  [[clang::no_destroy]] static GalvanDevice* const device = []() -> GalvanDevice* {
    try {
      return [[GalvanDevice alloc] initWithDevice:galvan::Device::system_default()];
    } catch (const galvan::Error& error) {
      galvan::print_error(error.what());
      return nil;
    }
  }();
  return device;
}

NSArray<id<MTLDevice>>* MTLCopyAllDevices() {
  const id<MTLDevice> device = MTLCreateSystemDefaultDevice();
  return device != nil ? @[ device ] : @[];
}

// NOLINTBEGIN(readability-identifier-naming): metal-cpp links to these two. No device ever comes or goes.
GALVAN_ENTRY NSArray* MTLCopyAllDevicesWithObserver(id __autoreleasing* observer,
                                                    id /*handler*/) NS_RETURNS_RETAINED {
  *observer = (__bridge id)CFBridgingRetain([NSObject new]);
  return MTLCopyAllDevices();
}

GALVAN_ENTRY void MTLRemoveDeviceObserver(id /*observer*/) {}
// NOLINTEND(readability-identifier-naming)
