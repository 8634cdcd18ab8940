#include "metal_test.h"

namespace galvan::test {
namespace {

using Floats = std::vector<float>;

class Textures : public MetalTest {
 protected:
  id<MTLComputePipelineState> filter(NSString* name) const {
    return pipeline_of([library_of(R"(#include <metal_stdlib>
      using namespace metal;
      kernel void shift(texture2d<float> from, texture2d<float, access::write> to, sampler s, uint2 i [[thread_position_in_grid]]) {
        to.write(from.sample(s, float2(i) + float2(1, 0.5)), i);
      }
      struct Inputs { texture2d<float> image; sampler s; };
      kernel void pick(constant Inputs& in, device int* y) { *y = in.image.sample(in.s, float2(1.5, 1.5)).r; })")
        newFunctionWithName:name]);
  }

  static MTLTextureDescriptor* descriptor_of(NSUInteger width, NSUInteger height, BOOL has_mips = NO) {
    MTLTextureDescriptor* const descriptor =
        [MTLTextureDescriptor texture2DDescriptorWithPixelFormat:MTLPixelFormatR32Float
                                                           width:width
                                                          height:height
                                                       mipmapped:has_mips];
    descriptor.usage = MTLTextureUsageShaderRead | MTLTextureUsageShaderWrite;
    return descriptor;
  }

  /// Two rows of two, given with a gap between them.
  id<MTLTexture> small_texture() const {
    const id<MTLTexture> texture = [device newTextureWithDescriptor:descriptor_of(2, 2)];
    [texture replaceRegion:MTLRegionMake2D(0, 0, 2, 2)
               mipmapLevel:0
                 withBytes:Floats{2, 4, -1, 10, 20}.data()
               bytesPerRow:12];
    return texture;
  }

  id<MTLSamplerState> linear_sampler() const {
    MTLSamplerDescriptor* const descriptor = [MTLSamplerDescriptor new];
    descriptor.minFilter = descriptor.magFilter = MTLSamplerMinMagFilterLinear;
    descriptor.sAddressMode = descriptor.tAddressMode = MTLSamplerAddressModeClampToZero;
    descriptor.normalizedCoordinates = NO;
    return [device newSamplerStateWithDescriptor:descriptor];
  }

  void shift(id<MTLTexture> from, id<MTLTexture> to) const {
    run([&](Encoder encoder) {
      [encoder setComputePipelineState:filter(@"shift")];
      [encoder setTexture:from atIndex:0];
      [encoder setTexture:to atIndex:1];
      [encoder setSamplerState:linear_sampler() atIndex:0];
      [encoder dispatchThreads:MTLSizeMake(2, 2, 1) threadsPerThreadgroup:MTLSizeMake(8, 8, 1)];
    });
  }
};

TEST_F(Textures, OnlyWhatTheKernelUsesNeedsABinding) {
  const id<MTLComputePipelineState> state = pipeline_of([library_of(R"(#include <metal_stdlib>
    using namespace metal;
    kernel void k(sampler never, texture2d<float> measured, texture2d<float> image, sampler s, device int* y) {
      *y = image.sample(s, float2(1.5, 1.5)).r + measured.get_width();
    })") newFunctionWithName:@"k"]);
  const id<MTLBuffer> y = buffer_of({0});
  const auto run_with = [&](bool has_measured, bool has_sampler) {
    run([&](Encoder encoder) {
      [encoder setComputePipelineState:state];
      if (has_measured) [encoder setTexture:small_texture() atIndex:0];
      [encoder setTexture:small_texture() atIndex:1];
      if (has_sampler) [encoder setSamplerState:linear_sampler() atIndex:1];
      [encoder setBuffer:y offset:0 atIndex:0];
      dispatch(encoder, 1);
    });
  };
  run_with(true, true);
  EXPECT_EQ(ints_of(y), Ints{22});
  EXPECT_DEATH(run_with(true, false), "parameter 's' .sampler 1. has no binding");
  EXPECT_DEATH(run_with(false, true), "parameter 'measured' .texture 0. has no binding");
}

TEST_F(Textures, AFilterWritesThroughAViewOfOneLevel) {
  const id<MTLTexture> whole = [device newTextureWithDescriptor:descriptor_of(4, 4, YES)];
  const id<MTLTexture> level = [whole newTextureViewWithPixelFormat:MTLPixelFormatR32Float
                                                        textureType:MTLTextureType2D
                                                             levels:NSMakeRange(1, 1)
                                                             slices:NSMakeRange(0, 1)];
  shift(small_texture(), level);
  Floats results(4);
  [whole getBytes:results.data() bytesPerRow:8 fromRegion:MTLRegionMake2D(0, 0, 2, 2) mipmapLevel:1];
  EXPECT_EQ(results, (Floats{3, 2, 15, 10}));
  [level getBytes:results.data() bytesPerRow:4 fromRegion:MTLRegionMake2D(1, 0, 1, 2) mipmapLevel:0];
  EXPECT_EQ(results, (Floats{2, 10, 15, 10}));
  EXPECT_EQ(whole.mipmapLevelCount, 3);
}

TEST_F(Textures, OneMayLieInTheProgramsOwnBytes) {
  Floats own(8, -1);
  const id<MTLBuffer> buffer = [device newBufferWithBytesNoCopy:own.data()
                                                         length:32
                                                        options:0
                                                    deallocator:nil];
  shift(small_texture(), [buffer newTextureWithDescriptor:descriptor_of(2, 2) offset:4 bytesPerRow:16]);
  EXPECT_EQ(own, (Floats{-1, 3, 2, -1, -1, 15, 10, -1}));
}

TEST_F(Textures, BlitsMoveRegionsThroughAHeap) {
  MTLTextureDescriptor* const descriptor = descriptor_of(3, 3);
  descriptor.storageMode = MTLStorageModePrivate;
  MTLHeapDescriptor* const room = [MTLHeapDescriptor new];
  room.size = 2 * [device heapTextureSizeAndAlignWithDescriptor:descriptor].size;
  const id<MTLHeap> heap = [device newHeapWithDescriptor:room];
  const id<MTLTexture> first = [heap newTextureWithDescriptor:descriptor];
  const id<MTLTexture> second = [heap newTextureWithDescriptor:descriptor];
  const id<MTLBuffer> x = buffer_of({0, 1, 2, 3, 4, 5});
  run_blits([&](Blits blits) {
    [blits copyFromBuffer:x
               sourceOffset:4
          sourceBytesPerRow:12
        sourceBytesPerImage:0
                 sourceSize:MTLSizeMake(2, 2, 1)
                  toTexture:first
           destinationSlice:0
           destinationLevel:0
          destinationOrigin:MTLOriginMake(1, 1, 0)];
    [blits copyFromTexture:first
               sourceSlice:0
               sourceLevel:0
              sourceOrigin:MTLOriginMake(2, 1, 0)
                sourceSize:MTLSizeMake(1, 2, 1)
                 toTexture:second
          destinationSlice:0
          destinationLevel:0
         destinationOrigin:MTLOriginMake(0, 0, 0)];
    [blits copyFromTexture:second
                     sourceSlice:0
                     sourceLevel:0
                    sourceOrigin:MTLOriginMake(0, 0, 0)
                      sourceSize:MTLSizeMake(3, 2, 1)
                        toBuffer:x
               destinationOffset:0
          destinationBytesPerRow:12
        destinationBytesPerImage:0];
  });
  EXPECT_EQ(ints_of(x), (Ints{2, 0, 0, 5, 0, 0}));
}

TEST_F(Textures, AnArgumentBufferHoldsTheirIds) {
  const id<MTLTexture> texture = small_texture();
  const MTLResourceID inputs[] = {texture.gpuResourceID, linear_sampler().gpuResourceID};
  const id<MTLBuffer> y = buffer_of({0});
  run([&](Encoder encoder) {
    [encoder setComputePipelineState:filter(@"pick")];
    [encoder setBytes:inputs length:sizeof(inputs) atIndex:0];
    [encoder setBuffer:y offset:0 atIndex:1];
    [encoder useResource:texture usage:MTLResourceUsageRead];
    dispatch(encoder, 1);
  });
  EXPECT_EQ(ints_of(y), Ints{20});
}

TEST_F(Textures, MisuseIsNamed) {
  MTLTextureDescriptor* const descriptor = descriptor_of(2, 2);
  descriptor.usage = MTLTextureUsageShaderRead;
  const id<MTLTexture> texture = [device newTextureWithDescriptor:descriptor];
  float texels[4];
  EXPECT_DEATH(shift(small_texture(), texture), "'to' .texture 1. lacks MTLTextureUsageShaderWrite");
  EXPECT_DEATH([texture getBytes:texels bytesPerRow:8 fromRegion:MTLRegionMake2D(1, 0, 2, 2) mipmapLevel:0],
               "beyond a level of 2x2x1");
  EXPECT_DEATH([texture getBytes:texels bytesPerRow:4 fromRegion:MTLRegionMake2D(0, 0, 2, 2) mipmapLevel:0],
               "a row has 8 bytes");
  descriptor.pixelFormat = static_cast<MTLPixelFormat>(130);
  EXPECT_DEATH([device newTextureWithDescriptor:descriptor], "130");
}

}  // namespace
}  // namespace galvan::test
