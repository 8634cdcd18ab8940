#include "runtime/command/launch_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "model/label.h"
#include "model/strict.h"
#include "runtime/access.h"
#include "runtime/memory/allocation.h"
#include "runtime/pipeline/pipeline_state.h"
#include "runtime/texture/suitability.h"
#include "runtime/texture/texture_state.h"
#include "support/arithmetic.h"
#include "support/log.h"
#include "support/names.h"

// Most of this runs for every launch, so messages are worded out of line.
namespace galvan::detail {
namespace {

constexpr std::uint64_t max_extent = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t threadgroup_granule = 16;

std::array<std::uint64_t, 3> axes(const Size& size) {
  return {size.x, size.y, size.z};
}

bool is_empty(const Size& size) {
  return size.x == 0 || size.y == 0 || size.z == 0;
}

// An extent that was negative before it became a Size is shown as it was given.
std::string describe(const Size& size) {
  const auto as_given = [](std::uint64_t extent) { return static_cast<std::int64_t>(extent); };
  return fmt::format("{}x{}x{}", as_given(size.x), as_given(size.y), as_given(size.z));
}

std::string describe(const Grid& grid) {
  return fmt::format("the grid of {} {}", describe(grid.extents),
                     grid.counts_groups ? "threadgroups" : "threads");
}

std::string describe(const LaunchState::Slot& slot) {
  return fmt::format("parameter '{}' ({} {})", slot.parameter->name, attribute_of(*slot.parameter),
                     slot.parameter->index);
}

/// As `attribute_of` a parameter that takes it.
std::string_view attribute_of(const Argument& argument) {
  if (Access::texture(argument) != nullptr || Access::null_texture(argument) != nullptr) return "texture";
  if (Access::sampler(argument) != nullptr) return "sampler";
  return Access::threadgroup_memory(argument) != nullptr ? "threadgroup" : "buffer";
}

driver::BufferArgument argument_for(const Buffer& buffer, std::size_t offset = 0) {
  const Allocation& allocation = *Access::state(buffer);
  return {allocation.memory.get(), Access::offset(buffer) + offset, buffer.size() - offset, allocation.size,
          offset};
}

}  // namespace

LaunchState::LaunchState(PipelineState& pipeline)
    : pipeline_(pipeline),
      device_(pipeline.device),
      signature_(pipeline.signature()),
      account_(pipeline.account),
      arguments_(signature_.parameters.size()),
      unbound_count_(arguments_.size()) {
  slots_.reserve(arguments_.size());
  for (const Parameter& parameter : signature_.parameters) {
    const bool is_threadgroup = parameter.space == AddressSpace::threadgroup;
    slots_.push_back({.parameter = &parameter,
                      .takes_data = parameter.kind == ParameterKind::memory && !is_threadgroup,
                      .is_threadgroup = is_threadgroup,
                      .is_writable = parameter.is_writable,
                      .inline_bit = inline_argument_bit(parameter),
                      .alignment_mask = parameter.type.alignment - 1,
                      .least_bytes = parameter.is_reference ? parameter.type.size : 0,
                      .inline_capacity = inline_capacity(parameter),
                      .table_offset = static_cast<std::uint32_t>(table_.size())});
    table_.resize(table_.size() + textures::entry_bytes(parameter));
  }
  if (!table_.empty()) {
    arguments_.push_back(driver::BytesArgument{table_});
    found_.inline_arguments = inline_argument_bit(textures::table_for(signature_));
    forms_.resize(textures::likely_forms(signature_).size());
  }
  launch_.arguments = arguments_;
}

template <typename Reason>
void LaunchState::reject(Reason reason) const {
  throw Error(ErrorKind::invalid_dispatch,
              fmt::format("cannot launch '{}'{}: {}", signature_.name, labelled(launch_.label), reason()));
}

void LaunchState::reject_queue(const Device& device) const {
  reject([&] {
    return fmt::format("its pipeline is for {}, but the queue is on {}", to_string(device_.id()),
                       to_string(device.id()));
  });
}

void LaunchState::reject_position(std::size_t position) const {
  reject([&] {
    return fmt::format("argument {} is {}too many; it has {} parameters", position,
                       position == slots_.size() ? "one " : "", slots_.size());
  });
}

template <typename Role>
void LaunchState::check_device(const Buffer& buffer, Role role) const {
  if (Access::state(buffer)->device == device_) return;
  reject([this, &buffer, role] {
    return fmt::format("{} is on {}, but the pipeline is for {}", role(), to_string(buffer.device().id()),
                       to_string(device_.id()));
  });
}

void LaunchState::check_counts(const Buffer& counts) const {
  constexpr std::string_view role = "the buffer of threadgroup counts";
  check_device(counts, [&] { return role; });
  if (counts.size() < sizeof(Extent))
    reject([&] {
      return fmt::format("{} has {} bytes, but three uints take {}", role, counts.size(), sizeof(Extent));
    });
  if (const std::uint64_t excess = range_of(counts).start % alignof(Extent); excess != 0)
    reject([&] {
      return fmt::format("{} is misaligned: its offset is {} over a multiple of {}", role, excess,
                         alignof(Extent));
    });
}

void LaunchState::reject_kind(const Slot& slot, std::string_view given) const {
  std::string_view wanted = slot.is_threadgroup ? "ThreadgroupMemory" : "data";
  if (slot.parameter->kind == ParameterKind::texture) wanted = "a Texture";
  if (slot.parameter->kind == ParameterKind::sampler) wanted = "a Sampler";
  reject([&] { return fmt::format("{} takes {}, not {}", describe(slot), wanted, given); });
}

inline void LaunchState::check_takes_data(const Slot& slot) const {
  if (!slot.takes_data) reject_kind(slot, "data");
}

inline void LaunchState::check_holds_reference(const Slot& slot, std::size_t size) const {
  if (size >= slot.least_bytes) return;
  reject([&slot, size] {
    const ElementType& type = slot.parameter->type;
    return fmt::format("{} got {} bytes, but {} takes {}", describe(slot), size, type.name, type.size);
  });
}

void LaunchState::check_threadgroup(const Size& size) const {
  if (is_empty(size)) reject([&] { return fmt::format("the threadgroup {} is empty", describe(size)); });
  const auto& required = signature_.required_threads_per_threadgroup;
  if (required && !std::ranges::equal(*required, axes(size))) {
    reject([&] {
      return fmt::format("the threadgroup is {}, but required_threads_per_threadgroup is {}", describe(size),
                         describe(Size{(*required)[0], (*required)[1], (*required)[2]}));
    });
  }
  const std::uint32_t limit = max_threads_of(signature_);
  if (std::max({size.x, size.y, size.z}) <= limit && size.x * size.y * size.z <= limit) return;
  reject([&size, limit] {
    // In floating point the product cannot wrap.
    const double threads =
        static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
    return fmt::format("the threadgroup {} has {} threads; the limit is {}{}", describe(size), threads, limit,
                       limit < max_threads_per_group ? ", from max_total_threads_per_threadgroup" : "");
  });
}

void LaunchState::report_odd_length(const Slot& slot, std::size_t bytes) const {
  const auto message = [&] {
    return fmt::format("{} got {} bytes, which is no multiple of {}{}", describe(slot), bytes,
                       threadgroup_granule, refused_on_mac);
  };
  if (is_strict()) reject([&] { return fmt::format("{}; {}", message(), strict_hint); });
  if (pipeline_.has_warned_of_length.exchange(true)) return;
  const SourceLocation& at = slot.parameter->location;
  log(LogLevel::warning,
      fmt::format("{}:{}: in kernel '{}', {}", at.file, at.line, signature_.name, message()));
}

Geometry LaunchState::geometry_of(const Grid& grid) const {
  Geometry geometry;
  const auto set_axis = [&](std::size_t axis, std::uint64_t extent, std::uint32_t group) {
    const std::uint64_t threads = grid.counts_groups ? extent * group : extent;
    if (extent > max_extent || threads > max_extent) {
      reject([&] {
        return fmt::format("{} is out of range; an axis has 0 to {} threads", describe(grid), max_extent);
      });
    }
    geometry.threads[axis] = threads;
    geometry.group_size[axis] = group;
    geometry.groups[axis] = grid.counts_groups || group == 1 ? extent : divide_rounding_up(extent, group);
  };
  set_axis(0, grid.extents.x, grid.threadgroup.x);
  set_axis(1, grid.extents.y, grid.threadgroup.y);
  set_axis(2, grid.extents.z, grid.threadgroup.z);
  const Extent& threads = geometry.threads;
  if (std::uint64_t total = 0;
      __builtin_mul_overflow(std::uint64_t{threads[0]} * threads[1], threads[2], &total)) {
    reject([&] { return describe(grid) + " has over 2^64 threads"; });
  }
  return geometry;
}

void LaunchState::change_grid(const Grid& grid) {
  check_threadgroup(grid.threadgroup);
  if (!is_empty(grid.extents)) launch_.geometry = geometry_of(grid);
  grid_ = grid;
  has_code_ = false;
}

void LaunchState::change_indirect_buffers(std::span<const Buffer> buffers) {
  for (std::size_t i = 0; i < buffers.size(); ++i)
    check_device(buffers[i], [i] { return fmt::format("indirect buffer {}", i); });
  indirect_memory_.clear();
  for (const Buffer& buffer : buffers) indirect_memory_.push_back(argument_for(buffer));
  indirect_buffers_ = buffers;
  has_new_range_ = true;
  launch_.indirect_memory = indirect_memory_;
}

inline void LaunchState::set_range(Slot& slot, AddressRange range, std::size_t offset) {
  if (range.start == slot.range.start && range.size == slot.range.size && offset == slot.offset) return;
  slot.range = range;
  slot.offset = offset;
  has_new_range_ = true;
}

inline void LaunchState::mark_bound(Slot& slot) {
  unbound_count_ -= !is_bound(slot);
  slot.generation = generation_;
}

[[gnu::always_inline]] void LaunchState::bind(std::size_t position, const Buffer& buffer,
                                              std::size_t offset) {
  Slot& slot = slots_[position];
  check_takes_data(slot);
  check_device(buffer, [&slot] { return "the buffer for " + describe(slot); });
  const AddressRange range = range_of(buffer);
  if (offset > range.size) {
    reject([&slot, offset, size = range.size] {
      return fmt::format("{} has the offset {}, which is beyond its buffer of {} bytes", describe(slot),
                         offset, size);
    });
  }
  if (((range.start + offset) & slot.alignment_mask) != 0) {
    reject([&slot, &buffer, offset] {
      const ElementType& type = slot.parameter->type;
      // Wrapped memory can itself start off a boundary, which then counts towards the offset.
      const std::uint64_t whole =
          range_of(buffer).start + offset - Access::state(buffer)->address / 256 * 256;
      return fmt::format("{} has the misaligned offset {}; {} needs a multiple of {}", describe(slot), whole,
                         type.name, type.alignment);
    });
  }
  check_holds_reference(slot, range.size - offset);
  arguments_[position] = argument_for(buffer, offset);
  found_.inline_arguments &= ~slot.inline_bit;
  slot.buffer = &buffer;
  set_range(slot, range, offset);
  mark_bound(slot);
}

inline void LaunchState::take_bytes(std::size_t position, std::span<const std::byte> bytes) {
  Slot& slot = slots_[position];
  arguments_[position] = driver::BytesArgument{bytes};
  const bool fits = !bytes.empty() && bytes.size() <= slot.inline_capacity;
  found_.inline_arguments = (found_.inline_arguments & ~slot.inline_bit) | (fits ? slot.inline_bit : 0);
  slot.buffer = nullptr;
  set_range(slot, {});
  mark_bound(slot);
}

[[gnu::always_inline]] void LaunchState::bind(std::size_t position, const Number& number) {
  Slot& slot = slots_[position];
  const ElementType& type = slot.parameter->type;
  check_takes_data(slot);
  if (type.components != 1)
    reject([&] { return fmt::format("{} got a number, but its type is {}", describe(slot), type.name); });
  try {
    number.store(*type.scalar, slot.number.data());
  } catch (const Error& error) {
    reject([&] { return fmt::format("{}: {}", describe(slot), error.what()); });
  }
  take_bytes(position, std::span(slot.number).first(size_of(*type.scalar)));
}

[[gnu::always_inline]] void LaunchState::bind(std::size_t position, std::span<const std::byte> bytes) {
  const Slot& slot = slots_[position];
  check_takes_data(slot);
  if (bytes.size() > max_inline_bytes) {
    reject([&slot, size = bytes.size()] {
      return fmt::format("{} got {} inline bytes; the limit is {}, so use a buffer", describe(slot), size,
                         max_inline_bytes);
    });
  }
  check_holds_reference(slot, bytes.size());
  take_bytes(position, bytes);
}

void LaunchState::bind(std::size_t position, ThreadgroupMemory memory) {
  Slot& slot = slots_[position];
  if (!slot.is_threadgroup) reject_kind(slot, "ThreadgroupMemory");
  check_holds_reference(slot, memory.bytes);
  if (memory.bytes % threadgroup_granule != 0) report_odd_length(slot, memory.bytes);
  has_code_ &= memory.bytes == slot.threadgroup_bytes;
  slot.threadgroup_bytes = memory.bytes;
  mark_bound(slot);
}

template <typename Entry>
void LaunchState::set_entry(const Slot& slot, const Entry& entry) {
  std::byte* const place = table_.data() + slot.table_offset;
  std::memcpy(place, &entry, sizeof entry);
  std::uint32_t form = 0;
  std::memcpy(&form, place, sizeof form);
  has_code_ &= std::exchange(forms_[textures::form_index(*slot.parameter)], form) == form;
}

void LaunchState::bind(std::size_t position, const Texture& texture) {
  Slot& slot = slots_[position];
  const Parameter& parameter = *slot.parameter;
  if (parameter.kind != ParameterKind::texture) reject_kind(slot, "a Texture");
  const TextureState& state = *Access::state(texture);
  check_device(state.buffer, [&slot] { return "the texture for " + describe(slot); });
  const TextureDescriptor& given = state.descriptor;
  if (given.type != parameter.texture.type) {
    reject([&] {
      return fmt::format("{} is a {}, but got a {}", describe(slot), parameter.type.name,
                         to_string(given.type));
    });
  }
  if (!suits(given.format, parameter)) {
    reject([&] {
      return fmt::format("{} got the format {}, but a {} takes {}", describe(slot), to_string(given.format),
                         parameter.type.name, suitable_formats(parameter));
    });
  }
  arguments_[position] = argument_for(state.buffer);
  set_entry(slot, state.layout);
  slot.texture = &texture;
  slot.buffer = &state.buffer;
  set_range(slot, range_of(state.buffer));
  mark_bound(slot);
}

void LaunchState::bind(std::size_t position, NullTexture /*none*/) {
  Slot& slot = slots_[position];
  if (slot.parameter->kind != ParameterKind::texture) reject_kind(slot, "a NullTexture");
  set_entry(slot, textures::Layout{});
  slot.texture = nullptr;
  take_bytes(position, {});
}

void LaunchState::bind(std::size_t position, SamplerId sampler) {
  const Slot& slot = slots_[position];
  if (slot.parameter->kind != ParameterKind::sampler) reject_kind(slot, "a Sampler");
  set_entry(slot, sampler.bits);
  take_bytes(position, {});
}

void LaunchState::bind_as_in(std::size_t position, const LaunchState& other) {
  const Slot& slot = other.slots_[position];
  if (!other.is_bound(slot)) return;
  if (slot.parameter->kind == ParameterKind::texture) {
    slot.texture != nullptr ? bind(position, *slot.texture) : bind(position, NullTexture{});
  } else if (slot.parameter->kind == ParameterKind::sampler) {
    SamplerId sampler;
    std::memcpy(&sampler.bits, other.table_.data() + slot.table_offset, sizeof sampler.bits);
    bind(position, sampler);
  } else if (slot.buffer != nullptr) {
    bind(position, *slot.buffer, slot.offset);
  } else if (slot.is_threadgroup) {
    bind(position, ThreadgroupMemory{slot.threadgroup_bytes});
  } else {
    bind(position, driver::bytes_of(other.arguments_[position]));
  }
}

void LaunchState::unbind(std::size_t position) {
  Slot& slot = slots_[position];
  unbound_count_ += is_bound(slot);
  slot.generation = 0;
  slot.buffer = nullptr;
  slot.texture = nullptr;
}

std::optional<std::size_t> LaunchState::position_of(const std::string& name) const {
  const std::vector<Parameter>& parameters = signature_.parameters;
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return found - parameters.begin();
  const std::vector<Parameter>& declared = pipeline_.recipe.kernel.parameters;
  if (std::ranges::find(declared, name, &Parameter::name) != declared.end()) return std::nullopt;
  reject(
      [&] { return fmt::format("it has no parameter '{}'; {}", name, suggest(name, names_of(parameters))); });
}

/// None if the argument is to be ignored.
inline std::optional<std::size_t> LaunchState::position_of(const Argument& argument,
                                                           std::size_t given) const {
  if (const std::optional<std::uint32_t> index = Access::index(argument)) {
    const std::string_view attribute = attribute_of(argument);
    const auto has_index = [&](const Slot& slot) {
      return slot.parameter->index == *index && attribute_of(*slot.parameter) == attribute;
    };
    if (given < slots_.size() && has_index(slots_[given])) return given;
    const auto found = std::ranges::find_if(slots_, has_index);
    return found == slots_.end() ? std::nullopt : std::optional<std::size_t>(found - slots_.begin());
  }
  if (const std::string* const name = Access::name(argument)) return position_of(*name);
  check_position(given);
  return given;
}

void LaunchState::bind_all(std::span<const Argument> arguments) {
  ++generation_;
  unbound_count_ = slots_.size();
  for (std::size_t given = 0; given < arguments.size(); ++given) {
    const Argument& argument = arguments[given];
    const std::optional<std::size_t> position = position_of(argument, given);
    if (!position) continue;
    if (const Slot& slot = slots_[*position]; is_bound(slot))
      reject([&] { return describe(slot) + " is given twice"; });
    if (const Buffer* const buffer = Access::buffer(argument)) {
      bind(*position, *buffer);
    } else if (const Number* const number = Access::number(argument)) {
      bind(*position, *number);
    } else if (const auto* const bytes = Access::bytes(argument)) {
      bind(*position, std::span(*bytes));
    } else if (const Texture* const texture = Access::texture(argument)) {
      bind(*position, *texture);
    } else if (const SamplerId* const sampler = Access::sampler(argument)) {
      bind(*position, *sampler);
    } else if (Access::null_texture(argument) != nullptr) {
      bind(*position, NullTexture{});
    } else {
      bind(*position, *Access::threadgroup_memory(argument));
    }
  }
}

void LaunchState::place_threadgroup_memory(std::uint32_t static_bytes) {
  launch_.threadgroup_bytes = static_bytes;
  for (std::size_t position = 0; position < slots_.size(); ++position) {
    const Slot& slot = slots_[position];
    if (!slot.is_threadgroup) continue;
    const std::size_t wanted = slot.threadgroup_bytes;
    const std::uint64_t start =
        round_up(launch_.threadgroup_bytes, std::max(slot.parameter->type.alignment, threadgroup_granule));
    if (wanted > max_threadgroup_bytes || start + wanted > max_threadgroup_bytes) {
      reject([&] {
        return fmt::format("{} asks for {} bytes of threadgroup memory{}; the limit is {}", describe(slot),
                           wanted, start != 0 ? fmt::format(" on top of {}", start) : "",
                           max_threadgroup_bytes);
      });
    }
    arguments_[position] =
        driver::ThreadgroupArgument{static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(wanted)};
    launch_.threadgroup_bytes = start + wanted;
  }
}

void LaunchState::check_whole() {
  has_code_ = false;
  for (const Slot& slot : slots_) {
    if (!is_bound(slot)) reject([&] { return describe(slot) + " has no argument"; });
  }
  if (!grid_) reject([] { return "it has no grid"; });
  place_threadgroup_memory(pipeline_.static_threadgroup_bytes());
}

// Only the bound bytes count. A write outside them is stopped or is a fault, and a read outside them is not
// ordered with any write.
[[gnu::noinline]] void LaunchState::judge_ranges() {
  std::uint64_t starts = 0;
  std::uint64_t longest = 0;
  bool distinct = indirect_buffers_.empty();
  for (const Buffer& buffer : indirect_buffers_) longest = std::max<std::uint64_t>(longest, buffer.size());
  for (const Slot& slot : slots_) {
    if (slot.buffer == nullptr) continue;
    starts |= slot.range.start + slot.offset;
    longest = std::max(longest, slot.range.size);
    for (const Slot& earlier : std::span<const Slot>(slots_.data(), &slot)) {
      if (overlap(slot.range, earlier.range) && (slot.is_writable || earlier.is_writable)) distinct = false;
    }
  }
  found_ = {starts % 16 == 0, distinct, longest < small_buffer_limit, found_.inline_arguments};
  has_new_range_ = false;
}

[[gnu::noinline]] bool LaunchState::find_code(const ArgumentFacts& facts) {
  check_whole();
  if (is_empty(grid_->extents)) return false;
  facts_ = facts;
  if (code_.fusion) launch_.geometry = geometry_of(*grid_);
  code_ = pipeline_.code_for(*this);
  if (code_.fusion) {
    launch_.threadgroup_bytes = code_.static_threadgroup_bytes;
    for (std::size_t axis = 0; axis < code_.fusion->size(); ++axis) {
      launch_.geometry.groups[axis] /= (*code_.fusion)[axis];
      launch_.geometry.threads[axis] /= (*code_.fusion)[axis];
    }
  } else if (code_.static_threadgroup_bytes != pipeline_.static_threadgroup_bytes()) {
    place_threadgroup_memory(code_.static_threadgroup_bytes);
  }
  has_code_ = code_.is_reusable;
  return true;
}

bool LaunchState::prepare() {
  if (unbound_count_ != 0) check_whole();
  if (has_new_range_) judge_ranges();
  ArgumentFacts facts = found_;
  // A stored pointer may be moved to any part of its allocation. An address can escape between two runs.
  for (const Slot& slot : slots_) {
    if (slot.buffer != nullptr && Access::state(*slot.buffer)->address_escaped) facts.distinct = false;
  }
  return (has_code_ && facts == facts_) || find_code(facts);
}

}  // namespace galvan::detail
