#pragma once

#include <memory>
#include <type_traits>

#include "drivers/webgpu/api_types.h"
#include "support/shared_library.h"

namespace galvan::driver::webgpu {

/// One reference to an object of the library's. Work that was encoded keeps its own references.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

/// The functions of wgpu-native that Galvan calls.
struct Api {
  template <typename Signature>
  using Function = Signature* const;

  /// Becomes whichever function it initialises.
  struct Symbol {
    template <typename Signature>
    operator Signature*() const {
      return library.function<Signature>(name);
    }
    const SharedLibrary& library;
    const char* name;
  };
  Symbol find(const char* name) const { return {library, name}; }

  const SharedLibrary library;

  Function<InstanceHandle(const InstanceDescriptor*)> create_instance = find("wgpuCreateInstance");
  Function<std::size_t(InstanceHandle, const void* options, AdapterHandle*)> enumerate_adapters =
      find("wgpuInstanceEnumerateAdapters");
  Function<Status(AdapterHandle, AdapterInfo*)> get_info = find("wgpuAdapterGetInfo");
  Function<void(AdapterInfo)> free_info = find("wgpuAdapterInfoFreeMembers");
  Function<Status(AdapterHandle, Limits*)> get_limits = find("wgpuAdapterGetLimits");
  Function<Bool(AdapterHandle, Feature)> has_feature = find("wgpuAdapterHasFeature");
  Function<Future(AdapterHandle, const DeviceDescriptor*, Callback<Status, DeviceHandle, Text>)>
      request_device = find("wgpuAdapterRequestDevice");

  Function<QueueHandle(DeviceHandle)> get_queue = find("wgpuDeviceGetQueue");
  Function<void(DeviceHandle, ErrorFilter)> push_error_scope = find("wgpuDevicePushErrorScope");
  Function<Future(DeviceHandle, Callback<Status, ErrorType, Text>)> pop_error_scope =
      find("wgpuDevicePopErrorScope");
  Function<Bool(DeviceHandle, Bool wait, const std::uint64_t* submission)> poll = find("wgpuDevicePoll");

  Function<BufferHandle(DeviceHandle, const BufferDescriptor*)> create_buffer =
      find("wgpuDeviceCreateBuffer");
  Function<Future(BufferHandle, Flags mode, std::size_t offset, std::size_t size, Callback<Status, Text>)>
      map = find("wgpuBufferMapAsync");
  Function<void*(BufferHandle, std::size_t offset, std::size_t size)> writable_range =
      find("wgpuBufferGetMappedRange");
  Function<const void*(BufferHandle, std::size_t offset, std::size_t size)> readable_range =
      find("wgpuBufferGetConstMappedRange");
  Function<void(BufferHandle)> unmap = find("wgpuBufferUnmap");

  Function<ModuleHandle(DeviceHandle, const ModuleDescriptor*)> create_module =
      find("wgpuDeviceCreateShaderModule");
  Function<BindGroupLayoutHandle(DeviceHandle, const ListDescriptor<LayoutEntry>*)> create_bind_group_layout =
      find("wgpuDeviceCreateBindGroupLayout");
  Function<PipelineLayoutHandle(DeviceHandle, const ListDescriptor<BindGroupLayoutHandle>*)>
      create_pipeline_layout = find("wgpuDeviceCreatePipelineLayout");
  Function<PipelineHandle(DeviceHandle, const PipelineDescriptor*)> create_pipeline =
      find("wgpuDeviceCreateComputePipeline");
  Function<BindGroupHandle(DeviceHandle, const BindGroupDescriptor*)> create_bind_group =
      find("wgpuDeviceCreateBindGroup");
  Function<QuerySetHandle(DeviceHandle, const QuerySetDescriptor*)> create_query_set =
      find("wgpuDeviceCreateQuerySet");

  Function<EncoderHandle(DeviceHandle, const void* descriptor)> create_encoder =
      find("wgpuDeviceCreateCommandEncoder");
  Function<void(EncoderHandle, BufferHandle from, std::uint64_t from_offset, BufferHandle to,
                std::uint64_t to_offset, std::uint64_t size)>
      copy_buffer = find("wgpuCommandEncoderCopyBufferToBuffer");
  Function<void(EncoderHandle, BufferHandle, std::uint64_t offset, std::uint64_t size)> clear_buffer =
      find("wgpuCommandEncoderClearBuffer");
  Function<void(EncoderHandle, QuerySetHandle, std::uint32_t first, std::uint32_t count, BufferHandle,
                std::uint64_t offset)>
      resolve_queries = find("wgpuCommandEncoderResolveQuerySet");
  Function<PassHandle(EncoderHandle, const PassDescriptor*)> begin_pass =
      find("wgpuCommandEncoderBeginComputePass");
  Function<CommandsHandle(EncoderHandle, const void* descriptor)> finish = find("wgpuCommandEncoderFinish");

  Function<void(PassHandle, PipelineHandle)> set_pipeline = find("wgpuComputePassEncoderSetPipeline");
  Function<void(PassHandle, std::uint32_t index, BindGroupHandle, std::size_t offset_count,
                const std::uint32_t* offsets)>
      set_bind_group = find("wgpuComputePassEncoderSetBindGroup");
  Function<void(PassHandle, std::uint32_t x, std::uint32_t y, std::uint32_t z)> dispatch =
      find("wgpuComputePassEncoderDispatchWorkgroups");
  Function<void(PassHandle)> end_pass = find("wgpuComputePassEncoderEnd");

  Function<void(QueueHandle, BufferHandle, std::uint64_t offset, const void* bytes, std::size_t size)>
      write_buffer = find("wgpuQueueWriteBuffer");
  Function<void(QueueHandle, std::size_t count, const CommandsHandle*)> submit = find("wgpuQueueSubmit");
  Function<Future(QueueHandle, Callback<Status>)> on_work_done = find("wgpuQueueOnSubmittedWorkDone");
  Function<float(QueueHandle)> nanoseconds_per_tick = find("wgpuQueueGetTimestampPeriod");

  Function<void(AdapterHandle)> release_adapter = find("wgpuAdapterRelease");
  Function<void(BindGroupHandle)> release_bind_group = find("wgpuBindGroupRelease");
  Function<void(BindGroupLayoutHandle)> release_bind_group_layout = find("wgpuBindGroupLayoutRelease");
  Function<void(BufferHandle)> release_buffer = find("wgpuBufferRelease");
  Function<void(CommandsHandle)> release_commands = find("wgpuCommandBufferRelease");
  Function<void(DeviceHandle)> release_device = find("wgpuDeviceRelease");
  Function<void(EncoderHandle)> release_encoder = find("wgpuCommandEncoderRelease");
  Function<void(InstanceHandle)> release_instance = find("wgpuInstanceRelease");
  Function<void(ModuleHandle)> release_module = find("wgpuShaderModuleRelease");
  Function<void(PassHandle)> release_pass = find("wgpuComputePassEncoderRelease");
  Function<void(PipelineHandle)> release_pipeline = find("wgpuComputePipelineRelease");
  Function<void(PipelineLayoutHandle)> release_pipeline_layout = find("wgpuPipelineLayoutRelease");
  Function<void(QuerySetHandle)> release_query_set = find("wgpuQuerySetRelease");
  Function<void(QueueHandle)> release_queue = find("wgpuQueueRelease");
};

/// Opens the library at the first call that succeeds. Throws `device_unavailable` with the cause.
const Api& api();

}  // namespace galvan::driver::webgpu
