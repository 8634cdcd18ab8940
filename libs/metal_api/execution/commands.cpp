#include "execution/commands.h"

#include "base/refusal.h"
#include "galvan/limits.h"

namespace galvan::metal_api {
namespace {

constexpr std::size_t threadgroup_granule = 16;

constexpr unsigned long usage_read = 1;
constexpr unsigned long usage_write = 2;

void check_index(std::size_t index, std::size_t count = ArgumentTable::max_buffers) {
  if (index >= count) refuse("the index {} is out of range; an encoder has {} places", index, count);
}

std::string describe(const Parameter& parameter) {
  return fmt::format("parameter '{}' ({} {})", parameter.name, attribute_of(parameter), parameter.index);
}

}  // namespace

void CommandList::clear() {
  commands.clear();
  arguments.clear();
  bytes.clear();
  labels.clear();
}

void ArgumentTable::set_buffer(const Extent& whole, std::size_t offset, std::size_t index) {
  check_index(index);
  buffers_[index] = {whole};
  if (whole.memory != nullptr) set_offset(offset, index);
}

void ArgumentTable::set_offset(std::size_t offset, std::size_t index) {
  check_index(index);
  const std::size_t size = buffers_[index].extent.size;
  if (size == 0) refuse("an offset is set at the index {}, which has no buffer", index);
  if (offset > size)
    refuse("the offset {} at the index {} is beyond its buffer of {} bytes", offset, index, size);
  buffers_[index].offset = offset;
}

void ArgumentTable::set_bytes(CommandList& list, const void* bytes, std::size_t size, std::size_t index) {
  check_index(index);
  if (size > limits::max_inline_bytes)
    refuse("setBytes got {} bytes at the index {}; the limit is {}, so use a buffer", size, index,
           limits::max_inline_bytes);
  if (bytes == nullptr && size != 0) refuse("setBytes got a null pointer at the index {}", index);
  buffers_[index] = {{nullptr, list.bytes.size(), size}};
  list.bytes.insert(list.bytes.end(), static_cast<const std::byte*>(bytes),
                    static_cast<const std::byte*>(bytes) + size);
}

void ArgumentTable::set_threadgroup_memory(std::size_t size, std::size_t index) {
  check_index(index);
  if (size % threadgroup_granule != 0)
    refuse("the threadgroup memory at the index {} has {} bytes, which is no multiple of {}", index, size,
           threadgroup_granule);
  threadgroup_bytes_[index] = size;
}

void ArgumentTable::set_texture(const Extent& extent, const Image* image, std::size_t index) {
  check_index(index, limits::max_textures);
  textures_[index] = {.extent = extent, .image = image};
}

void ArgumentTable::set_sampler(const Sampler* sampler, std::size_t index) {
  check_index(index, limits::max_samplers);
  samplers_[index] = sampler;
}

Binding ArgumentTable::texture_or_sampler_for(std::size_t position) const {
  const Parameter& parameter = kernel_->parameters[position];
  if (parameter.kind == ParameterKind::sampler) {
    const auto found = samplers_.find(parameter.index);
    if (found != samplers_.end() && found->second != nullptr) return {.sampler = found->second};
    if (kernel_->pipeline.uses(position)) reject(describe(parameter) + " has no binding");
    static constexpr Sampler unused;
    return {.sampler = &unused};
  }
  const auto found = textures_.find(parameter.index);
  if (found == textures_.end() && kernel_->pipeline.uses(position))
    reject(describe(parameter) + " has no binding");
  if (found == textures_.end() || found->second.image == nullptr) return {};
  const unsigned long usage = found->second.image->usage;
  const unsigned long needed = (parameter.is_writable ? usage_write : 0) |
                               (parameter.texture.access != TextureAccess::write ? usage_read : 0);
  if (const unsigned long lacking = needed & ~usage; usage != 0 && lacking != 0)
    reject(fmt::format("the texture for {} lacks MTLTextureUsageShader{}", describe(parameter),
                       lacking == usage_read ? "Read" : "Write"));
  return found->second;
}

void ArgumentTable::reject(const std::string& reason) const {
  refuse("cannot dispatch '{}': {}", kernel_->pipeline.signature().name, reason);
}

inline Binding ArgumentTable::memory_for(CommandList& list, std::size_t position) const {
  const Parameter& parameter = kernel_->parameters[position];
  const ElementType& type = parameter.type;
  // As on a Mac, a length may be left out. An access is then stopped as a stray one.
  if (parameter.space == AddressSpace::threadgroup) return {{.size = threadgroup_bytes_[parameter.index]}};
  const Binding& bound = buffers_[parameter.index];
  const std::size_t offset = bound.offset;
  const std::size_t rest = bound.extent.size - offset;
  const bool is_aligned = (offset & (type.alignment - 1)) == 0;
  if (rest != 0 && rest >= type.size && is_aligned) [[likely]]
    return bound;

  if (kernel_->pipeline.uses(position)) {
    const std::string place = describe(parameter);
    if (bound.extent.size == 0) reject(place + " has no binding");
    if (!is_aligned)
      reject(fmt::format("{} has the misaligned offset {}; {} needs a multiple of {}", place, offset,
                         type.name, type.alignment));
    reject(fmt::format("{} has {} bytes from its offset {} on, but {} takes {}", place, rest, offset,
                       type.name, type.size));
  }
  const Extent zeros{nullptr, list.bytes.size(), parameter.is_reference ? type.size : 0};
  list.bytes.resize(zeros.offset + zeros.size);
  return {zeros};
}

void ArgumentTable::add_dispatch(CommandList& list, Size extents, Size threadgroup, bool counts_groups,
                                 const Extent& counts) const {
  if (kernel_ == nullptr) refuse("a dispatch has no pipeline state");
  if (extents.x == 0 || extents.y == 0 || extents.z == 0) return;
  const std::uint64_t threads = threadgroup.x * threadgroup.y * threadgroup.z;
  if (threads == 0 ||
      std::max({threads, threadgroup.x, threadgroup.y, threadgroup.z}) > kernel_->max_threads) {
    reject(fmt::format("the threadgroup {}x{}x{} must have 1 to {} threads", threadgroup.x, threadgroup.y,
                       threadgroup.z, kernel_->max_threads));
  }
  if (kernel_->needs_whole_simdgroups && threads % limits::simdgroup_width != 0)
    reject(fmt::format(
        "the threadgroup has {} threads, but threadGroupSizeIsMultipleOfThreadExecutionWidth is set",
        threads));
  const std::size_t first = list.arguments.size();
  for (std::size_t position = 0; position < kernel_->parameters.size(); ++position) {
    const bool is_memory = kernel_->parameters[position].kind == ParameterKind::memory;
    list.arguments.push_back(is_memory ? memory_for(list, position) : texture_or_sampler_for(position));
  }
  list.commands.emplace_back(Dispatch{kernel_, first, extents, threadgroup, counts_groups, counts});
}

}  // namespace galvan::metal_api
