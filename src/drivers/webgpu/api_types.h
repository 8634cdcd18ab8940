#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// The types of wgpu-native's C API that Galvan uses, declared here so that building needs no WebGPU headers.
/// tests/webgpu/headers.cpp compares each with the real one. Members that stay zero are merged into `unused`.
namespace galvan::driver::webgpu {

using AdapterHandle = struct OpaqueAdapter*;
using BindGroupHandle = struct OpaqueBindGroup*;
using BindGroupLayoutHandle = struct OpaqueBindGroupLayout*;
using BufferHandle = struct OpaqueBuffer*;
using CommandsHandle = struct OpaqueCommands*;
using DeviceHandle = struct OpaqueDevice*;
using EncoderHandle = struct OpaqueEncoder*;
using InstanceHandle = struct OpaqueInstance*;
using ModuleHandle = struct OpaqueModule*;
using PassHandle = struct OpaquePass*;
using PipelineHandle = struct OpaquePipeline*;
using PipelineLayoutHandle = struct OpaquePipelineLayout*;
using QuerySetHandle = struct OpaqueQuerySet*;
using QueueHandle = struct OpaqueQueue*;

using Bool = std::uint32_t;
using Flags = std::uint64_t;
using Future = std::uint64_t;

enum class AdapterType : std::uint32_t { discrete = 1, integrated = 2, cpu = 3, unknown = 4 };
enum class BackendType : std::uint32_t { undefined = 0, metal = 5, vulkan = 6 };
enum class BindingType : std::uint32_t { not_used = 0, uniform = 2, storage = 3, read_only_storage = 4 };
enum class CallbackMode : std::uint32_t { allow_spontaneous = 3 };
enum class ChainType : std::uint32_t { wgsl_source = 2, instance_extras = 0x30006 };
enum class ErrorFilter : std::uint32_t { validation = 1, out_of_memory = 2 };
enum class ErrorType : std::uint32_t { none = 1, out_of_memory = 3 };
enum class Feature : std::uint32_t { timestamps = 3, subgroups = 0x30021, subgroup_barriers = 0x30023 };
enum class QueryType : std::uint32_t { timestamp = 2 };
/// Each call has an enumeration of its own, in which success is the same number.
enum class Status : std::uint32_t { success = 1 };

namespace usage {
inline constexpr Flags map_read = 0x1;
inline constexpr Flags map_write = 0x2;
inline constexpr Flags copy_source = 0x4;
inline constexpr Flags copy_target = 0x8;
inline constexpr Flags uniform = 0x40;
inline constexpr Flags storage = 0x80;
inline constexpr Flags query_resolve = 0x200;
}  // namespace usage

inline constexpr Flags map_mode_read = 0x1;
inline constexpr Flags compute_stage = 0x4;
inline constexpr Flags vulkan_backend = 0x1;
inline constexpr Flags metal_backend = 0x4;
inline constexpr Flags discard_labels = 0x4;
inline constexpr std::uint32_t no_query = 0xFFFFFFFF;

struct Text {
  const char* data = nullptr;
  std::size_t length = 0;

  static Text of(std::string_view text) { return {text.data(), text.size()}; }
  std::string_view view() const { return data == nullptr ? "" : std::string_view(data, length); }
};

struct Chain {
  const Chain* next = nullptr;
  ChainType type;
};

/// The function gets its `Results`, then `first` and `second`.
template <typename... Results>
struct Callback {
  const Chain* next = nullptr;
  CallbackMode mode = CallbackMode::allow_spontaneous;
  void (*function)(Results..., void*, void*) = nullptr;
  void* first = nullptr;
  void* second = nullptr;
};

struct UncapturedErrorCallback {
  const Chain* next = nullptr;
  void (*function)(const DeviceHandle*, ErrorType, Text, void*, void*) = nullptr;
  void* first = nullptr;
  void* second = nullptr;
};

struct InstanceExtras {
  Chain chain = {.type = ChainType::instance_extras};
  Flags backends = 0;
  Flags flags = 0;
  std::array<std::uint64_t, 7> unused{};
};

struct InstanceDescriptor {
  const Chain* next = nullptr;
  std::array<std::uint64_t, 3> unused{};
};

struct AdapterInfo {
  Chain* next = nullptr;
  Text vendor;
  Text architecture;
  Text device;
  Text description;
  BackendType backend{};
  AdapterType type = AdapterType::unknown;
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;
};

/// The limits that Galvan does not read go back to the library as they came.
struct Limits {
  Chain* next = nullptr;
  std::array<std::uint32_t, 11> of_textures_and_layouts{};
  std::uint32_t max_storage_buffers = 0;
  std::array<std::uint32_t, 2> of_other_bindings{};
  std::uint64_t max_uniform_binding_bytes = 0;
  std::uint64_t max_storage_binding_bytes = 0;
  std::uint32_t uniform_offset_alignment = 0;
  std::uint32_t storage_offset_alignment = 0;
  std::uint32_t max_vertex_buffers = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::array<std::uint32_t, 5> of_graphics{};
  std::uint32_t max_workgroup_bytes = 0;
  std::uint32_t max_workgroup_threads = 0;
  std::uint32_t max_workgroup_width = 0;
  std::uint32_t max_workgroup_height = 0;
  std::uint32_t max_workgroup_depth = 0;
  std::uint32_t max_workgroups_per_axis = 0;
};

struct DeviceDescriptor {
  const Chain* next = nullptr;
  Text label;
  std::size_t feature_count = 0;
  const Feature* features = nullptr;
  const Limits* limits = nullptr;
  std::array<std::uint64_t, 3> unused{};
  Callback<const DeviceHandle*, std::uint32_t, Text> on_loss;
  UncapturedErrorCallback on_error;
};

struct BufferDescriptor {
  const Chain* next = nullptr;
  Text label;
  Flags usage = 0;
  std::uint64_t size = 0;
  Bool mapped_at_creation = 0;
};

struct WgslSource {
  Chain chain = {.type = ChainType::wgsl_source};
  Text code;
};

struct ModuleDescriptor {
  const Chain* next = nullptr;
  Text label;
};

struct BufferLayout {
  const Chain* next = nullptr;
  BindingType type{};
  Bool has_dynamic_offset = 0;
  std::uint64_t min_size = 0;
};

struct LayoutEntry {
  const Chain* next = nullptr;
  std::uint32_t binding = 0;
  Flags visibility = compute_stage;
  BufferLayout buffer;
  std::array<std::uint64_t, 8> unused{};
};

/// The descriptor of a bind group's layout, or of a pipeline's.
template <typename Entry>
struct ListDescriptor {
  const Chain* next = nullptr;
  Text label;
  std::size_t count = 0;
  const Entry* entries = nullptr;
};

struct PipelineDescriptor {
  const Chain* next = nullptr;
  Text label;
  PipelineLayoutHandle layout = nullptr;
  const Chain* next_of_stage = nullptr;
  ModuleHandle module = nullptr;
  Text entry_point;
  std::array<std::uint64_t, 2> unused{};
};

struct BindGroupEntry {
  const Chain* next = nullptr;
  std::uint32_t binding = 0;
  BufferHandle buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::array<std::uint64_t, 2> unused{};
};

struct BindGroupDescriptor {
  const Chain* next = nullptr;
  Text label;
  BindGroupLayoutHandle layout = nullptr;
  std::size_t count = 0;
  const BindGroupEntry* entries = nullptr;
};

struct QuerySetDescriptor {
  const Chain* next = nullptr;
  Text label;
  QueryType type = QueryType::timestamp;
  std::uint32_t count = 0;
};

struct TimestampWrites {
  QuerySetHandle set = nullptr;
  std::uint32_t at_start = no_query;
  std::uint32_t at_end = no_query;
};

struct PassDescriptor {
  const Chain* next = nullptr;
  Text label;
  const TimestampWrites* timestamps = nullptr;
};

}  // namespace galvan::driver::webgpu
