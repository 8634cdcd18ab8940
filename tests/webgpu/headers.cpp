// This compiles only if the driver's own declarations agree with wgpu-native's headers.

#include <wgpu.h>

#include <cstddef>
#include <type_traits>

#include "drivers/webgpu/api.h"

namespace galvan::driver::webgpu {
namespace {

/// Whether a call passes the two types alike. Of what a pointer points to, only a function is compared.
template <typename Ours, typename Theirs>
constexpr bool alike = sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs) &&
                       std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
                       std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
template <>
constexpr bool alike<void, void> = true;
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool alike<OurResult (*)(Ours...), TheirResult (*)(Theirs...)> =
    alike<OurResult, TheirResult> && (alike<Ours, Theirs> && ...);

#define SAME_VALUE(ours, theirs) static_assert(static_cast<Flags>(ours) == static_cast<Flags>(theirs))
#define SAME_MEMBER(Ours, ours, Theirs, theirs)                                            \
  static_assert(alike<Ours, Theirs> && offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                alike<decltype(Ours().ours), decltype(Theirs().theirs)>)
#define SAME_CALLBACK(Ours, Theirs)              \
  SAME_MEMBER(Ours, function, Theirs, callback); \
  SAME_MEMBER(Ours, first, Theirs, userdata1);   \
  SAME_MEMBER(Ours, second, Theirs, userdata2)
#define SAME_CALL(ours, theirs) \
  static_assert(alike<std::remove_const_t<decltype(Api::ours)>, decltype(&(theirs))>)

SAME_VALUE(AdapterType::discrete, WGPUAdapterType_DiscreteGPU);
SAME_VALUE(AdapterType::integrated, WGPUAdapterType_IntegratedGPU);
SAME_VALUE(AdapterType::cpu, WGPUAdapterType_CPU);
SAME_VALUE(AdapterType::unknown, WGPUAdapterType_Unknown);
SAME_VALUE(BackendType::undefined, WGPUBackendType_Undefined);
SAME_VALUE(BackendType::metal, WGPUBackendType_Metal);
SAME_VALUE(BackendType::vulkan, WGPUBackendType_Vulkan);
SAME_VALUE(BindingType::not_used, WGPUBufferBindingType_BindingNotUsed);
SAME_VALUE(BindingType::uniform, WGPUBufferBindingType_Uniform);
SAME_VALUE(BindingType::storage, WGPUBufferBindingType_Storage);
SAME_VALUE(BindingType::read_only_storage, WGPUBufferBindingType_ReadOnlyStorage);
SAME_VALUE(CallbackMode::allow_spontaneous, WGPUCallbackMode_AllowSpontaneous);
SAME_VALUE(ChainType::wgsl_source, WGPUSType_ShaderSourceWGSL);
SAME_VALUE(ChainType::instance_extras, WGPUSType_InstanceExtras);
SAME_VALUE(ErrorFilter::validation, WGPUErrorFilter_Validation);
SAME_VALUE(ErrorFilter::out_of_memory, WGPUErrorFilter_OutOfMemory);
SAME_VALUE(ErrorType::none, WGPUErrorType_NoError);
SAME_VALUE(ErrorType::out_of_memory, WGPUErrorType_OutOfMemory);
SAME_VALUE(Feature::timestamps, WGPUFeatureName_TimestampQuery);
SAME_VALUE(Feature::subgroups, WGPUNativeFeature_Subgroup);
SAME_VALUE(Feature::subgroup_barriers, WGPUNativeFeature_SubgroupBarrier);
SAME_VALUE(QueryType::timestamp, WGPUQueryType_Timestamp);
SAME_VALUE(Status::success, WGPUMapAsyncStatus_Success);
SAME_VALUE(Status::success, WGPURequestDeviceStatus_Success);
SAME_VALUE(usage::map_read, WGPUBufferUsage_MapRead);
SAME_VALUE(usage::map_write, WGPUBufferUsage_MapWrite);
SAME_VALUE(usage::copy_source, WGPUBufferUsage_CopySrc);
SAME_VALUE(usage::copy_target, WGPUBufferUsage_CopyDst);
SAME_VALUE(usage::uniform, WGPUBufferUsage_Uniform);
SAME_VALUE(usage::storage, WGPUBufferUsage_Storage);
SAME_VALUE(usage::query_resolve, WGPUBufferUsage_QueryResolve);
SAME_VALUE(map_mode_read, WGPUMapMode_Read);
SAME_VALUE(compute_stage, WGPUShaderStage_Compute);
SAME_VALUE(vulkan_backend, WGPUInstanceBackend_Vulkan);
SAME_VALUE(metal_backend, WGPUInstanceBackend_Metal);
SAME_VALUE(discard_labels, WGPUInstanceFlag_DiscardHalLabels);
SAME_VALUE(no_query, WGPU_QUERY_SET_INDEX_UNDEFINED);

using DeviceCallback = Callback<Status, DeviceHandle, Text>;
using ErrorScopeCallback = Callback<Status, ErrorType, Text>;
using LossCallback = decltype(DeviceDescriptor::on_loss);
using MapCallback = Callback<Status, Text>;
SAME_CALLBACK(DeviceCallback, WGPURequestDeviceCallbackInfo);
SAME_CALLBACK(ErrorScopeCallback, WGPUPopErrorScopeCallbackInfo);
SAME_CALLBACK(LossCallback, WGPUDeviceLostCallbackInfo);
SAME_CALLBACK(MapCallback, WGPUBufferMapCallbackInfo);
SAME_CALLBACK(Callback<Status>, WGPUQueueWorkDoneCallbackInfo);
SAME_CALLBACK(UncapturedErrorCallback, WGPUUncapturedErrorCallbackInfo);

SAME_MEMBER(MapCallback, mode, WGPUBufferMapCallbackInfo, mode);
SAME_MEMBER(Text, data, WGPUStringView, data);
SAME_MEMBER(Text, length, WGPUStringView, length);
SAME_MEMBER(Chain, type, WGPUChainedStruct, sType);
SAME_MEMBER(InstanceExtras, backends, WGPUInstanceExtras, backends);
SAME_MEMBER(InstanceExtras, flags, WGPUInstanceExtras, flags);
SAME_MEMBER(InstanceDescriptor, next, WGPUInstanceDescriptor, nextInChain);
SAME_MEMBER(AdapterInfo, device, WGPUAdapterInfo, device);
SAME_MEMBER(AdapterInfo, backend, WGPUAdapterInfo, backendType);
SAME_MEMBER(AdapterInfo, type, WGPUAdapterInfo, adapterType);
SAME_MEMBER(AdapterInfo, vendor_id, WGPUAdapterInfo, vendorID);
SAME_MEMBER(AdapterInfo, device_id, WGPUAdapterInfo, deviceID);
SAME_MEMBER(Limits, max_storage_buffers, WGPULimits, maxStorageBuffersPerShaderStage);
SAME_MEMBER(Limits, max_storage_binding_bytes, WGPULimits, maxStorageBufferBindingSize);
SAME_MEMBER(Limits, uniform_offset_alignment, WGPULimits, minUniformBufferOffsetAlignment);
SAME_MEMBER(Limits, max_buffer_bytes, WGPULimits, maxBufferSize);
SAME_MEMBER(Limits, max_workgroup_bytes, WGPULimits, maxComputeWorkgroupStorageSize);
SAME_MEMBER(Limits, max_workgroup_threads, WGPULimits, maxComputeInvocationsPerWorkgroup);
SAME_MEMBER(Limits, max_workgroup_width, WGPULimits, maxComputeWorkgroupSizeX);
SAME_MEMBER(Limits, max_workgroups_per_axis, WGPULimits, maxComputeWorkgroupsPerDimension);
SAME_MEMBER(DeviceDescriptor, feature_count, WGPUDeviceDescriptor, requiredFeatureCount);
SAME_MEMBER(DeviceDescriptor, features, WGPUDeviceDescriptor, requiredFeatures);
SAME_MEMBER(DeviceDescriptor, limits, WGPUDeviceDescriptor, requiredLimits);
SAME_MEMBER(DeviceDescriptor, on_loss, WGPUDeviceDescriptor, deviceLostCallbackInfo);
SAME_MEMBER(DeviceDescriptor, on_error, WGPUDeviceDescriptor, uncapturedErrorCallbackInfo);
SAME_MEMBER(BufferDescriptor, usage, WGPUBufferDescriptor, usage);
SAME_MEMBER(BufferDescriptor, size, WGPUBufferDescriptor, size);
SAME_MEMBER(BufferDescriptor, mapped_at_creation, WGPUBufferDescriptor, mappedAtCreation);
SAME_MEMBER(WgslSource, code, WGPUShaderSourceWGSL, code);
SAME_MEMBER(ModuleDescriptor, next, WGPUShaderModuleDescriptor, nextInChain);
SAME_MEMBER(LayoutEntry, binding, WGPUBindGroupLayoutEntry, binding);
SAME_MEMBER(LayoutEntry, visibility, WGPUBindGroupLayoutEntry, visibility);
SAME_MEMBER(LayoutEntry, buffer.type, WGPUBindGroupLayoutEntry, buffer.type);
SAME_MEMBER(ListDescriptor<LayoutEntry>, count, WGPUBindGroupLayoutDescriptor, entryCount);
SAME_MEMBER(ListDescriptor<LayoutEntry>, entries, WGPUBindGroupLayoutDescriptor, entries);
SAME_MEMBER(ListDescriptor<BindGroupLayoutHandle>, count, WGPUPipelineLayoutDescriptor, bindGroupLayoutCount);
SAME_MEMBER(ListDescriptor<BindGroupLayoutHandle>, entries, WGPUPipelineLayoutDescriptor, bindGroupLayouts);
SAME_MEMBER(PipelineDescriptor, layout, WGPUComputePipelineDescriptor, layout);
SAME_MEMBER(PipelineDescriptor, module, WGPUComputePipelineDescriptor, compute.module);
SAME_MEMBER(PipelineDescriptor, entry_point, WGPUComputePipelineDescriptor, compute.entryPoint);
SAME_MEMBER(BindGroupEntry, binding, WGPUBindGroupEntry, binding);
SAME_MEMBER(BindGroupEntry, buffer, WGPUBindGroupEntry, buffer);
SAME_MEMBER(BindGroupEntry, offset, WGPUBindGroupEntry, offset);
SAME_MEMBER(BindGroupEntry, size, WGPUBindGroupEntry, size);
SAME_MEMBER(BindGroupDescriptor, layout, WGPUBindGroupDescriptor, layout);
SAME_MEMBER(BindGroupDescriptor, count, WGPUBindGroupDescriptor, entryCount);
SAME_MEMBER(BindGroupDescriptor, entries, WGPUBindGroupDescriptor, entries);
SAME_MEMBER(QuerySetDescriptor, type, WGPUQuerySetDescriptor, type);
SAME_MEMBER(QuerySetDescriptor, count, WGPUQuerySetDescriptor, count);
SAME_MEMBER(TimestampWrites, set, WGPUComputePassTimestampWrites, querySet);
SAME_MEMBER(TimestampWrites, at_start, WGPUComputePassTimestampWrites, beginningOfPassWriteIndex);
SAME_MEMBER(TimestampWrites, at_end, WGPUComputePassTimestampWrites, endOfPassWriteIndex);
SAME_MEMBER(PassDescriptor, timestamps, WGPUComputePassDescriptor, timestampWrites);

SAME_CALL(create_instance, wgpuCreateInstance);
SAME_CALL(enumerate_adapters, wgpuInstanceEnumerateAdapters);
SAME_CALL(get_info, wgpuAdapterGetInfo);
SAME_CALL(free_info, wgpuAdapterInfoFreeMembers);
SAME_CALL(get_limits, wgpuAdapterGetLimits);
SAME_CALL(has_feature, wgpuAdapterHasFeature);
SAME_CALL(request_device, wgpuAdapterRequestDevice);
SAME_CALL(get_queue, wgpuDeviceGetQueue);
SAME_CALL(push_error_scope, wgpuDevicePushErrorScope);
SAME_CALL(pop_error_scope, wgpuDevicePopErrorScope);
SAME_CALL(poll, wgpuDevicePoll);
SAME_CALL(create_buffer, wgpuDeviceCreateBuffer);
SAME_CALL(map, wgpuBufferMapAsync);
SAME_CALL(writable_range, wgpuBufferGetMappedRange);
SAME_CALL(readable_range, wgpuBufferGetConstMappedRange);
SAME_CALL(unmap, wgpuBufferUnmap);
SAME_CALL(create_module, wgpuDeviceCreateShaderModule);
SAME_CALL(create_bind_group_layout, wgpuDeviceCreateBindGroupLayout);
SAME_CALL(create_pipeline_layout, wgpuDeviceCreatePipelineLayout);
SAME_CALL(create_pipeline, wgpuDeviceCreateComputePipeline);
SAME_CALL(create_bind_group, wgpuDeviceCreateBindGroup);
SAME_CALL(create_query_set, wgpuDeviceCreateQuerySet);
SAME_CALL(create_encoder, wgpuDeviceCreateCommandEncoder);
SAME_CALL(copy_buffer, wgpuCommandEncoderCopyBufferToBuffer);
SAME_CALL(clear_buffer, wgpuCommandEncoderClearBuffer);
SAME_CALL(resolve_queries, wgpuCommandEncoderResolveQuerySet);
SAME_CALL(begin_pass, wgpuCommandEncoderBeginComputePass);
SAME_CALL(finish, wgpuCommandEncoderFinish);
SAME_CALL(set_pipeline, wgpuComputePassEncoderSetPipeline);
SAME_CALL(set_bind_group, wgpuComputePassEncoderSetBindGroup);
SAME_CALL(dispatch, wgpuComputePassEncoderDispatchWorkgroups);
SAME_CALL(end_pass, wgpuComputePassEncoderEnd);
SAME_CALL(write_buffer, wgpuQueueWriteBuffer);
SAME_CALL(submit, wgpuQueueSubmit);
SAME_CALL(on_work_done, wgpuQueueOnSubmittedWorkDone);
SAME_CALL(nanoseconds_per_tick, wgpuQueueGetTimestampPeriod);
SAME_CALL(release_adapter, wgpuAdapterRelease);
SAME_CALL(release_bind_group, wgpuBindGroupRelease);
SAME_CALL(release_bind_group_layout, wgpuBindGroupLayoutRelease);
SAME_CALL(release_buffer, wgpuBufferRelease);
SAME_CALL(release_commands, wgpuCommandBufferRelease);
SAME_CALL(release_device, wgpuDeviceRelease);
SAME_CALL(release_encoder, wgpuCommandEncoderRelease);
SAME_CALL(release_instance, wgpuInstanceRelease);
SAME_CALL(release_module, wgpuShaderModuleRelease);
SAME_CALL(release_pass, wgpuComputePassEncoderRelease);
SAME_CALL(release_pipeline, wgpuComputePipelineRelease);
SAME_CALL(release_pipeline_layout, wgpuPipelineLayoutRelease);
SAME_CALL(release_query_set, wgpuQuerySetRelease);
SAME_CALL(release_queue, wgpuQueueRelease);

}  // namespace
}  // namespace galvan::driver::webgpu
