#include "runtime/checked_launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/access.h"
#include "runtime/allocation.h"
#include "runtime/pipeline_state.h"
#include "support/arithmetic.h"
#include "support/names.h"

namespace galvan::detail {
namespace {

constexpr std::uint64_t max_extent = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t threadgroup_granule = 16;

std::array<std::uint64_t, 3> axes(const Size& size) {
  return {size.x, size.y, size.z};
}

// An extent that was negative before it became a Size is shown as it was given.
std::string describe(const Size& size) {
  const auto as_given = [](std::uint64_t extent) { return static_cast<std::int64_t>(extent); };
  return fmt::format("{}x{}x{}", as_given(size.x), as_given(size.y), as_given(size.z));
}

bool is_threadgroup(const Parameter& parameter) {
  return parameter.space == AddressSpace::threadgroup;
}

std::string describe(const Parameter& parameter) {
  return fmt::format("parameter '{}' ({} {})", parameter.name,
                     is_threadgroup(parameter) ? "threadgroup" : "buffer", parameter.index);
}

class Checker {
 public:
  explicit Checker(const PipelineState& pipeline)
      : pipeline_(pipeline), parameters_(pipeline.signature().parameters) {}

  void check_queue(const Device& device) const {
    if (device == pipeline_.device) return;
    reject("its pipeline is for {}, but the queue is on {}", to_string(pipeline_.device.id()),
           to_string(device.id()));
  }

  void check_indirect(std::span<const Buffer> buffers) const {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      if (is_elsewhere(buffers[i])) reject_buffer(fmt::format("indirect buffer {}", i), buffers[i]);
    }
  }

  void bind_all(std::span<const Argument> arguments, Bindings& bindings) const {
    bindings.resize(parameters_.size());
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      const std::optional<std::size_t> slot = find_parameter(arguments[position], position);
      if (!slot) continue;
      const Parameter& parameter = parameters_[*slot];
      if (bindings[*slot].is_bound) reject("{} is given twice", describe(parameter));
      const auto& value = Access::value(arguments[position]);
      if (std::holds_alternative<ThreadgroupMemory>(value) != is_threadgroup(parameter)) {
        reject("{} takes {}", describe(parameter),
               is_threadgroup(parameter) ? "ThreadgroupMemory, not data" : "data, not ThreadgroupMemory");
      }
      std::visit([&](const auto& given) { bind(parameter, given, bindings[*slot]); }, value);
      bindings[*slot].is_bound = true;
    }
    for (std::size_t slot = 0; slot < bindings.size(); ++slot) {
      if (!bindings[slot].is_bound) reject("{} has no argument", describe(parameters_[slot]));
    }
    check_threadgroup_memory(bindings);
  }

  std::optional<Geometry> geometry(const LaunchRequest& request) const {
    const auto group = axes(request.threadgroup);
    const auto grid = axes(request.grid);
    check_threadgroup(request.threadgroup);
    if (std::ranges::min(grid) == 0) return std::nullopt;

    const std::string_view unit = request.grid_counts_groups ? "threadgroups" : "threads";
    Geometry geometry{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t scale = request.grid_counts_groups ? group[axis] : 1;
      if (grid[axis] > max_extent || grid[axis] * scale > max_extent) {
        reject("the grid of {} {} is out of range; an axis has 0 to {} threads", describe(request.grid), unit,
               max_extent);
      }
      geometry.threads[axis] = grid[axis] * scale;
      geometry.group_size[axis] = group[axis];
      geometry.groups[axis] = grid[axis];
      if (!request.grid_counts_groups && group[axis] != 1) {
        geometry.groups[axis] = divide_rounding_up(grid[axis], group[axis]);
      }
    }
    const Extent& threads = geometry.threads;
    if (std::uint64_t total = 0;
        __builtin_mul_overflow(std::uint64_t{threads[0]} * threads[1], threads[2], &total)) {
      reject("the grid of {} {} has over 2^64 threads", describe(request.grid), unit);
    }
    return geometry;
  }

 private:
  template <typename... Values>
  [[noreturn]] void reject(fmt::format_string<Values...> format, Values&&... values) const {
    throw Error(ErrorKind::invalid_dispatch,
                fmt::format("cannot launch '{}': {}", pipeline_.signature().name,
                            fmt::format(format, std::forward<Values>(values)...)));
  }

  bool is_elsewhere(const Buffer& buffer) const { return Access::state(buffer)->device != pipeline_.device; }

  [[noreturn]] void reject_buffer(std::string_view role, const Buffer& buffer) const {
    reject("{} is on {}, but the pipeline is for {}", role, to_string(buffer.device().id()),
           to_string(pipeline_.device.id()));
  }

  /// None if the argument is to be ignored.
  std::optional<std::size_t> find_parameter(const Argument& argument, std::size_t position) const {
    if (const auto* const index = std::get_if<std::uint32_t>(&Access::place(argument))) {
      const bool wants_threadgroup = std::holds_alternative<ThreadgroupMemory>(Access::value(argument));
      const auto found = std::ranges::find_if(parameters_, [&](const Parameter& parameter) {
        return parameter.index == *index && is_threadgroup(parameter) == wants_threadgroup;
      });
      if (found == parameters_.end()) return std::nullopt;
      return found - parameters_.begin();
    }
    if (const auto* const name = std::get_if<std::string>(&Access::place(argument))) {
      const auto found = std::ranges::find(parameters_, *name, &Parameter::name);
      if (found != parameters_.end()) return found - parameters_.begin();
      const std::vector<Parameter>& declared = pipeline_.declared_parameters;
      if (std::ranges::find(declared, *name, &Parameter::name) != declared.end()) return std::nullopt;
      reject("it has no parameter '{}'; {}", *name, suggest(*name, names_of(parameters_)));
    }
    if (position >= parameters_.size()) {
      reject("argument {} is one too many; it has {} parameters", position, parameters_.size());
    }
    return position;
  }

  void check_holds_reference(const Parameter& parameter, std::size_t size) const {
    if (!parameter.is_reference || size >= parameter.type.size) return;
    reject("{} got {} bytes, but {} takes {}", describe(parameter), size, parameter.type.name,
           parameter.type.size);
  }

  void bind(const Parameter& parameter, const Buffer& buffer, Binding& binding) const {
    if (is_elsewhere(buffer)) reject_buffer("the buffer for " + describe(parameter), buffer);
    if ((address_of(buffer) & (parameter.type.alignment - 1)) != 0) {
      // Wrapped memory can itself start off a boundary, which then counts towards the offset.
      const std::uint64_t offset = address_of(buffer) - Access::state(buffer)->memory->address() / 256 * 256;
      reject("{} has the misaligned offset {}; {} needs a multiple of {}", describe(parameter), offset,
             parameter.type.name, parameter.type.alignment);
    }
    check_holds_reference(parameter, buffer.size());
    binding.buffer = &buffer;
  }

  void bind(const Parameter& parameter, const std::vector<std::byte>& bytes, Binding& binding) const {
    if (bytes.size() > max_inline_bytes) {
      reject("{} got {} inline bytes; the limit is {}, so use a buffer", describe(parameter), bytes.size(),
             max_inline_bytes);
    }
    check_holds_reference(parameter, bytes.size());
    binding.bytes = bytes;
  }

  void bind(const Parameter& parameter, const Number& number, Binding& binding) const {
    if (parameter.type.components != 1) {
      reject("{} got a number, but its type is {}", describe(parameter), parameter.type.name);
    }
    binding.number_size = size_of(*parameter.type.scalar);
    try {
      number.store(*parameter.type.scalar, binding.number.data());
    } catch (const Error& error) {
      reject("{}: {}", describe(parameter), error.what());
    }
  }

  void bind(const Parameter& parameter, ThreadgroupMemory memory, Binding& binding) const {
    check_holds_reference(parameter, memory.bytes);
    binding.threadgroup_bytes = memory.bytes;
  }

  void check_threadgroup_memory(std::span<const Binding> bindings) const {
    std::uint64_t used = pipeline_.static_threadgroup_bytes();
    for (std::size_t slot = 0; slot < bindings.size(); ++slot) {
      if (!is_threadgroup(parameters_[slot])) continue;
      used = threadgroup_offset(parameters_[slot], used);
      const std::size_t wanted = bindings[slot].threadgroup_bytes;
      if (wanted > max_threadgroup_bytes || used + wanted > max_threadgroup_bytes) {
        reject("{} asks for {} bytes of threadgroup memory{}; the limit is {}", describe(parameters_[slot]),
               wanted, used != 0 ? fmt::format(" on top of {}", used) : "", max_threadgroup_bytes);
      }
      used += wanted;
    }
  }

  void check_threadgroup(const Size& size) const {
    const std::uint32_t limit = pipeline_.max_threads();
    if (std::ranges::min(axes(size)) == 0) reject("the threadgroup {} is empty", describe(size));
    const auto& required = pipeline_.signature().required_threads_per_threadgroup;
    if (required && !std::ranges::equal(*required, axes(size))) {
      reject("the threadgroup is {}, but required_threads_per_threadgroup is {}", describe(size),
             describe(Size{(*required)[0], (*required)[1], (*required)[2]}));
    }
    // In floating point the product cannot wrap.
    const double threads =
        static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
    if (threads <= limit) return;
    reject("the threadgroup {} has {} threads; the limit is {}{}", describe(size), threads, limit,
           limit < max_threads_per_group ? ", from max_total_threads_per_threadgroup" : "");
  }

  const PipelineState& pipeline_;
  const std::vector<Parameter>& parameters_;
};

}  // namespace

std::optional<CheckedLaunch> check_launch(const PipelineState& pipeline, const Device& queue_device,
                                          const LaunchRequest& request) {
  const Checker checker(pipeline);
  checker.check_queue(queue_device);
  checker.check_indirect(request.indirect_buffers);
  const std::optional<Geometry> geometry = checker.geometry(request);
  std::optional<CheckedLaunch> launch;
  checker.bind_all(request.arguments,
                   launch.emplace(geometry.value_or(Geometry{}), request.indirect_buffers).bindings);
  if (!geometry) launch.reset();
  return launch;
}

std::uint64_t threadgroup_offset(const Parameter& parameter, std::uint64_t used) {
  return round_up(used, std::max(parameter.type.alignment, threadgroup_granule));
}

}  // namespace galvan::detail
