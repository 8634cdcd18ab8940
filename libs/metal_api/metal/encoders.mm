#include <fmt/ranges.h>

#include "metal/objects.h"

using namespace galvan::metal_api;
using galvan::refuse;
using galvan::text_of;

@interface GalvanCommandEncoder () {
 @public
  /// Nil once it has ended.
  GalvanCommandBuffer* _commands;
  MTLDispatchType _dispatch_type;
  /// What matters to the sanitizer alone is left out otherwise.
  bool _is_sanitized;
  ArgumentTable _table;
}
@end

namespace {

CommandList& list_of(__unsafe_unretained GalvanCommandEncoder* encoder, SEL selector) {
  if (encoder->_commands == nil) refuse("{} is sent to an encoder that has ended", sel_getName(selector));
  return encoder->_commands->_list;
}

Rows rows_of(id<MTLBuffer> buffer, NSUInteger offset, NSUInteger row_pitch, NSUInteger image_pitch) {
  return {part_of(buffer, NSMakeRange(offset, buffer.length - std::min(offset, buffer.length)), "a copy"),
          row_pitch, image_pitch};
}

Rows rows_of(id<MTLTexture> texture, const MTLRegion& region, NSUInteger level, NSUInteger slice) {
  if (texture == nil) refuse("a copy got nil for a texture");
  return [(GalvanTexture*)texture rowsOfRegion:region level:level slice:slice];
}

}  // namespace

@implementation GalvanCommandEncoder {
  std::vector<std::string> _groups;
  std::size_t _first_label;
  bool _has_label;
}

- (instancetype)initWithCommandBuffer:(GalvanCommandBuffer*)commands dispatchType:(MTLDispatchType)type {
  self = [self initWithDevice:commands->_device];
  _commands = commands;
  _dispatch_type = type;
  _is_sanitized = _device->_context->is_sanitized;
  commands->_is_encoding = true;
  commands->_list.commands.emplace_back(BeginPass{type == MTLDispatchTypeConcurrent});
  _first_label = commands->_list.labels.size();
  [self noteLabel];
  return self;
}

- (void)dealloc {
  if (_commands != nil) refuse("an encoder is released with no endEncoding");
}

- (void)noteLabel {
  CommandList& list = _commands->_list;
  std::vector<std::string_view> parts(_groups.begin(), _groups.end());
  NSString* const label = self.label;
  if (label.length != 0) parts.insert(parts.begin(), text_of(label));
  parts.insert(parts.begin(), _commands->_debug_groups.begin(), _commands->_debug_groups.end());
  list.commands.emplace_back(UseLabel{list.labels.size()});
  list.labels.push_back(fmt::to_string(fmt::join(parts, " / ")));
}

- (void)setLabel:(NSString*)label {
  [super setLabel:label];
  if (_commands == nil) return;
  // It may come after the commands that it is meant for.
  std::string& first = _commands->_list.labels[_first_label];
  if (!std::exchange(_has_label, true))
    first += fmt::format("{}{}", first.empty() ? "" : " / ", text_of(label));
  [self noteLabel];
}

- (void)pushDebugGroup:(NSString*)name {
  list_of(self, _cmd);
  _groups.emplace_back(text_of(name));
  [self noteLabel];
}

- (void)popDebugGroup {
  list_of(self, _cmd);
  if (_groups.empty()) refuse("popDebugGroup has no pushDebugGroup before it");
  _groups.pop_back();
  [self noteLabel];
}

- (void)insertDebugSignpost:(NSString*)name {
  list_of(self, _cmd);
}

- (void)endEncoding {
  list_of(self, _cmd).commands.emplace_back(EndPass{});
  _commands->_is_encoding = false;
  _commands = nil;
}

- (void)useFence:(id<MTLFence>)fence isUpdate:(bool)is_update selector:(SEL)selector {
  CommandList& list = list_of(self, selector);
  if (fence == nil) refuse("{} got nil", sel_getName(selector));
  if (!_is_sanitized) return;
  keep(_commands, fence);
  list.commands.emplace_back(UseFence{&((GalvanFence*)fence)->_state, is_update});
}

- (void)updateFence:(id<MTLFence>)fence {
  [self useFence:fence isUpdate:true selector:_cmd];
}

- (void)waitForFence:(id<MTLFence>)fence {
  [self useFence:fence isUpdate:false selector:_cmd];
}

@end

// The parameters of what is called for each dispatch are unretained, since counting would cost more than all
// the rest.
@implementation GalvanComputeCommandEncoder

- (MTLDispatchType)dispatchType {
  return _dispatch_type;
}

- (void)setComputePipelineState:(__unsafe_unretained id<MTLComputePipelineState>)state {
  list_of(self, _cmd);
  if (state == nil) refuse("setComputePipelineState got nil");
  keep(_commands, state);
  _table.set_kernel(&*((GalvanComputePipelineState*)state)->_kernel);
}

- (void)setBytes:(const void*)bytes length:(NSUInteger)length atIndex:(NSUInteger)index {
  _table.set_bytes(list_of(self, _cmd), bytes, length, index);
}

- (void)setBuffer:(__unsafe_unretained id<MTLBuffer>)buffer
           offset:(NSUInteger)offset
          atIndex:(NSUInteger)index {
  list_of(self, _cmd);
  keep(_commands, buffer);
  _table.set_buffer(extent_of(buffer), offset, index);
  // Binding makes it resident, even at an index that the kernel lacks.
  if (_is_sanitized) [self use:buffer selector:_cmd];
}

- (void)setBufferOffset:(NSUInteger)offset atIndex:(NSUInteger)index {
  list_of(self, _cmd);
  _table.set_offset(offset, index);
}

- (void)setBuffers:(const id<MTLBuffer>[])buffers
           offsets:(const NSUInteger[])offsets
         withRange:(NSRange)range {
  for (NSUInteger index = 0; index < range.length; ++index)
    [self setBuffer:buffers[index] offset:offsets[index] atIndex:range.location + index];
}

- (void)setThreadgroupMemoryLength:(NSUInteger)length atIndex:(NSUInteger)index {
  list_of(self, _cmd);
  _table.set_threadgroup_memory(length, index);
}

- (void)setTexture:(id<MTLTexture>)texture atIndex:(NSUInteger)index {
  list_of(self, _cmd);
  keep(_commands, texture);
  _table.set_texture(extent_of(texture), texture != nil ? &*((GalvanTexture*)texture)->_image : nullptr,
                     index);
}

- (void)setTextures:(const id<MTLTexture>[])textures withRange:(NSRange)range {
  for (NSUInteger index = 0; index < range.length; ++index)
    [self setTexture:textures[index] atIndex:range.location + index];
}

- (void)setSamplerState:(id<MTLSamplerState>)sampler atIndex:(NSUInteger)index {
  list_of(self, _cmd);
  keep(_commands, sampler);
  _table.set_sampler(sampler != nil ? &((GalvanSamplerState*)sampler)->_sampler : nullptr, index);
}

- (void)setSamplerStates:(const id<MTLSamplerState>[])samplers withRange:(NSRange)range {
  for (NSUInteger index = 0; index < range.length; ++index)
    [self setSamplerState:samplers[index] atIndex:range.location + index];
}

- (void)dispatchThreadgroups:(MTLSize)groups threadsPerThreadgroup:(MTLSize)group {
  _table.add_dispatch(list_of(self, _cmd), size_of(groups), size_of(group), /*counts_groups=*/true);
}

- (void)dispatchThreads:(MTLSize)threads threadsPerThreadgroup:(MTLSize)group {
  _table.add_dispatch(list_of(self, _cmd), size_of(threads), size_of(group), /*counts_groups=*/false);
}

- (void)dispatchThreadgroupsWithIndirectBuffer:(id<MTLBuffer>)buffer
                          indirectBufferOffset:(NSUInteger)offset
                         threadsPerThreadgroup:(MTLSize)group {
  const Extent counts = part_of(buffer, NSMakeRange(offset, sizeof(MTLDispatchThreadgroupsIndirectArguments)),
                                "an indirect dispatch");
  _table.add_dispatch(list_of(self, _cmd), 1, size_of(group), /*counts_groups=*/true, counts);
  keep(_commands, buffer);
}

- (void)executeCommandsInBuffer:(id<MTLIndirectCommandBuffer>)commands withRange:(NSRange)range {
  const auto encode = [commands, range, table = _table](CommandList& list) {
    [(GalvanIndirectCommandBuffer*)commands encodeRange:range inherited:table into:list];
  };
  list_of(self, _cmd).commands.emplace_back(Deferred{encode});
}

- (void)use:(id)allocation selector:(SEL)selector {
  CommandList& list = list_of(self, selector);
  keep(_commands, allocation);
  if (must_be_resident(*_device->_context, extent_of(allocation)))
    list.commands.emplace_back(UseMemory{extent_of(allocation)});
}

- (void)useResource:(id<MTLResource>)resource usage:(MTLResourceUsage)usage {
  [self use:resource selector:_cmd];
}

- (void)useResources:(const id<MTLResource>[])resources
               count:(NSUInteger)count
               usage:(MTLResourceUsage)usage {
  for (NSUInteger index = 0; index < count; ++index) [self use:resources[index] selector:_cmd];
}

- (void)useHeap:(id<MTLHeap>)heap {
  [self use:heap selector:_cmd];
}

- (void)useHeaps:(const id<MTLHeap>[])heaps count:(NSUInteger)count {
  for (NSUInteger index = 0; index < count; ++index) [self use:heaps[index] selector:_cmd];
}

- (void)memoryBarrierWithScope:(MTLBarrierScope)scope {
  CommandList& list = list_of(self, _cmd);
  if (_is_sanitized || _dispatch_type == MTLDispatchTypeConcurrent) list.commands.emplace_back(Barrier{});
}

- (void)memoryBarrierWithResources:(const id<MTLResource>[])resources count:(NSUInteger)count {
  CommandList& list = list_of(self, _cmd);
  if (!_is_sanitized) return [self memoryBarrierWithScope:MTLBarrierScopeBuffers];
  for (NSUInteger index = 0; index < count; ++index) {
    keep(_commands, resources[index]);
    list.commands.emplace_back(Barrier{extent_of(resources[index])});
  }
}

@end

@implementation GalvanBlitCommandEncoder

- (void)copyFromBuffer:(id<MTLBuffer>)source
          sourceOffset:(NSUInteger)source_offset
              toBuffer:(id<MTLBuffer>)destination
     destinationOffset:(NSUInteger)destination_offset
                  size:(NSUInteger)size {
  CommandList& list = list_of(self, _cmd);
  const Copy copy{part_of(source, NSMakeRange(source_offset, size), "a copy's source"),
                  part_of(destination, NSMakeRange(destination_offset, size), "a copy's destination")};
  keep(_commands, source);
  keep(_commands, destination);
  if (size != 0 && copy.from != copy.to) list.commands.emplace_back(copy);
}

- (void)copy:(id)source
        rows:(const Rows&)from
          to:(id)destination
        rows:(const Rows&)to
        size:(MTLSize)size
    selector:(SEL)selector {
  CommandList& list = list_of(self, selector);
  keep(_commands, source);
  keep(_commands, destination);
  for_each_row(from, to, size, [&](const Extent& first, const Extent& second) {
    list.commands.emplace_back(Copy{first, second});
  });
}

- (void)copyFromBuffer:(id<MTLBuffer>)source
           sourceOffset:(NSUInteger)offset
      sourceBytesPerRow:(NSUInteger)row_pitch
    sourceBytesPerImage:(NSUInteger)image_pitch
             sourceSize:(MTLSize)size
              toTexture:(id<MTLTexture>)destination
       destinationSlice:(NSUInteger)slice
       destinationLevel:(NSUInteger)level
      destinationOrigin:(MTLOrigin)origin {
  [self copy:source
          rows:rows_of(source, offset, row_pitch, image_pitch)
            to:destination
          rows:rows_of(destination, {origin, size}, level, slice)
          size:size
      selector:_cmd];
}

- (void)copyFromTexture:(id<MTLTexture>)source
                 sourceSlice:(NSUInteger)slice
                 sourceLevel:(NSUInteger)level
                sourceOrigin:(MTLOrigin)origin
                  sourceSize:(MTLSize)size
                    toBuffer:(id<MTLBuffer>)destination
           destinationOffset:(NSUInteger)offset
      destinationBytesPerRow:(NSUInteger)row_pitch
    destinationBytesPerImage:(NSUInteger)image_pitch {
  [self copy:source
          rows:rows_of(source, {origin, size}, level, slice)
            to:destination
          rows:rows_of(destination, offset, row_pitch, image_pitch)
          size:size
      selector:_cmd];
}

- (void)copyFromTexture:(id<MTLTexture>)source
            sourceSlice:(NSUInteger)slice
            sourceLevel:(NSUInteger)level
           sourceOrigin:(MTLOrigin)origin
             sourceSize:(MTLSize)size
              toTexture:(id<MTLTexture>)destination
       destinationSlice:(NSUInteger)to_slice
       destinationLevel:(NSUInteger)to_level
      destinationOrigin:(MTLOrigin)to_origin {
  const Rows from = rows_of(source, {origin, size}, level, slice);
  const Rows to = rows_of(destination, {to_origin, size}, to_level, to_slice);
  if (from.texel_bytes != to.texel_bytes) refuse("a copy between textures needs texels of one size");
  [self copy:source rows:from to:destination rows:to size:size selector:_cmd];
}

- (void)synchronizeTexture:(id<MTLTexture>)texture slice:(NSUInteger)slice level:(NSUInteger)level {
  [self synchronizeResource:texture];
}

- (void)fillBuffer:(id<MTLBuffer>)buffer range:(NSRange)range value:(uint8_t)value {
  CommandList& list = list_of(self, _cmd);
  const Fill fill{part_of(buffer, range, "fillBuffer"), value};
  keep(_commands, buffer);
  if (range.length != 0) list.commands.emplace_back(fill);
}

// The host and the device always agree.
- (void)synchronizeResource:(id<MTLResource>)resource {
  list_of(self, _cmd);
  if (resource.storageMode != MTLStorageModeManaged)
    refuse("synchronizeResource is for managed resources alone");
}

@end
