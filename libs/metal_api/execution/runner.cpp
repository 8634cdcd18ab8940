#include "execution/runner.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/refusal.h"
#include "galvan/activity.h"
#include "galvan/limits.h"
#include "support/arithmetic.h"

namespace galvan::metal_api {
namespace {

/// A sanitized launch runs on the thread that dispatches it.
thread_local std::vector<AccessedRange> latest_accesses;

std::span<std::byte> host_original_of(const Extent& extent) {
  const std::span<std::byte> whole = extent.memory->host_original();
  return whole.empty() ? whole : whole.subspan(extent.offset, extent.size);
}

/// Apple's GPUs forgive a write a little past the end of a group's memory, and kernels that ship make such.
/// So the last parameter gets room for one more vector in each lane, as far as the limit allows.
std::size_t threadgroup_slack(const Kernel& kernel, std::span<const Binding> arguments,
                              std::size_t position) {
  constexpr std::size_t slack = limits::simdgroup_width * 16;
  std::size_t taken = kernel.pipeline.static_threadgroup_memory_bytes();
  for (std::size_t other = 0; other < kernel.parameters.size(); ++other) {
    if (kernel.parameters[other].space != AddressSpace::threadgroup) continue;
    if (other > position) return 0;
    taken = round_up(taken, kernel.parameters[other].type.alignment) + arguments[other].extent.size;
  }
  if (arguments[position].extent.size == 0 || taken >= limits::max_threadgroup_memory_bytes) return 0;
  return std::min(slack, limits::max_threadgroup_memory_bytes - taken);
}

AccessedRange access_to(const Extent& extent, bool is_write) {
  return {extent.memory->device_address() + extent.offset, extent.size, is_write};
}

}  // namespace

void Runner::note_accesses(std::span<const AccessedRange> accesses) {
  latest_accesses.assign(accesses.begin(), accesses.end());
}

template <typename Action>
void Runner::guarded(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::invalid_dispatch || error.kind() == ErrorKind::invalid_argument)
      refuse("{}", error.what());
    // Many programs never look at a command buffer's status.
    if (error.diagnostics().empty() && dynamic_cast<const SanitizerError*>(&error) == nullptr) {
      print_error(error.what());
    } else {
      fmt::print(stderr, "{}\n", error.what());
    }
    if (!failure_) failure_ = error;
  }
}

template <typename Action>
void Runner::checked(std::string_view what, std::vector<Extent> extents, Action action) {
  std::erase_if(extents, [](const Extent& extent) { return extent.memory == nullptr; });
  Hazards::Work work{
      fmt::format("{} (command {}{}{})", what, ++work_count_, label_.empty() ? "" : ", in ", label_),
      std::move(extents)};
  hazards_.prepare(work);
  latest_accesses.clear();
  guarded(action);
  settle();
  work.accesses = std::move(latest_accesses);
  report(hazards_.add(std::move(work)));
}

void Runner::report(const std::vector<std::string>& hazards) {
  for (const std::string& hazard : hazards) {
    note_failed_launch(hazard);
    guarded([&] { throw Error(ErrorKind::device_fault, hazard); });
  }
}

std::optional<Error> Runner::run(const Submission& submission) {
  submission_ = &submission;
  work_count_ = 0;
  if (context_.is_sanitized) {
    pause_.emplace();
    hazards_.begin_command_buffer(submission.position, submission.known_complete);
  }
  run(submission.list);
  settle();
  reach_.clear();
  addressed_.clear();
  pause_.reset();
  return std::exchange(failure_, std::nullopt);
}

void Runner::run(const CommandList& list) {
  const CommandList* const outer = std::exchange(list_, &list);
  for (const Command& command : list.commands)
    guarded([&] { std::visit([&](const auto& each) { execute(each); }, command); });
  list_ = outer;
}

void Runner::start_gathered() {
  guarded([&] { gathered_.start(queue_); });
}

void Runner::settle() {
  start_gathered();
  guarded([&] { queue_.synchronize(); });
  launches_.clear();
  for (const auto& [memory, use] : std::exchange(uses_, {}))
    guarded([&] { memory->end_use(use.is_written); });
}

void Runner::settle_aliases(const Extent& extent) {
  if (extent.memory == nullptr || context_.is_unified || context_.borrowed_count == 0) return;
  const auto is_stale = [&](const auto& use) {
    return use.second.is_written && extent.memory->has_bytes_of(*use.first);
  };
  if (std::ranges::any_of(uses_, is_stale)) settle();
}

Buffer Runner::buffer_of(const Extent& extent, bool is_written) {
  const Buffer* buffer = extent.memory->fixed_buffer();
  if (buffer == nullptr) {
    auto use = uses_.find(extent.memory);
    if (use == uses_.end()) use = uses_.emplace(extent.memory, Use{&extent.memory->begin_use()}).first;
    use->second.is_written |= is_written;
    buffer = use->second.buffer;
  }
  return buffer->slice(extent.offset, extent.size);
}

// A Mac may well reach a buffer that the program forgot to make resident. So only the sanitizer insists.
void Runner::execute(const BeginPass& begin) {
  is_concurrent_ = begin.is_concurrent && !context_.is_sanitized;
  if (!reach_.empty()) ++reach_version_;
  reach_ = submission_->resident;
  if (context_.is_sanitized) {
    hazards_.begin_pass(begin.is_concurrent);
  } else {
    for (const auto& memory : context_.addressed_memory()) {
      // The program may free its own bytes at any time, unless this command buffer names them.
      if (!memory->host_original().empty()) continue;
      addressed_.insert(memory);
      reach_.push_back({memory.get(), 0, memory->size});
    }
  }
  if (!reach_.empty()) ++reach_version_;
}

void Runner::execute(const EndPass& /*end*/) {
  start_gathered();
  if (context_.is_sanitized) report(hazards_.end_pass());
}

void Runner::execute(const UseLabel& use) {
  std::string label = submission_->label;
  const std::string& own = list_->labels[use.label];
  label += (label.empty() || own.empty() ? "" : " / ") + own;
  if (label != label_) ++label_version_;
  label_ = std::move(label);
}

void Runner::execute(const UseMemory& use) {
  if (std::ranges::find(reach_, use.extent) != reach_.end()) return;
  reach_.push_back(use.extent);
  ++reach_version_;
}

Runner::Launch& Runner::launch_for(const Dispatch& dispatch) {
  const Kernel& kernel = *dispatch.kernel;
  std::list<Launch>& own = launches_[&kernel];
  auto found = std::ranges::find_if(own, [&](const Launch& each) { return !gathered_.has(each.bound); });
  if (found == own.end()) {
    found = own.insert(found, {BoundLaunch(kernel.pipeline), std::vector<Binding>(kernel.parameters.size())});
    // Metal clears new memory, so all of it is data.
    for (std::size_t position = 0; position < kernel.parameters.size(); ++position)
      found->bound.set_contents(position, BufferContents::data);
  }
  Launch& launch = *found;
  const auto arguments = std::span(list_->arguments).subspan(dispatch.first_argument);
  if (std::exchange(launch.label_version, label_version_) != label_version_) launch.bound.set_label(label_);
  if (std::exchange(launch.reach_version, reach_version_) != reach_version_) {
    std::vector<Buffer> buffers;
    for (const Extent& extent : reach_) {
      buffers.push_back(buffer_of(extent, /*is_written=*/true));
      extent.memory->append_companions(buffers);
    }
    launch.bound.set_indirect_buffers(std::move(buffers));
  }
  for (std::size_t position = 0; position < kernel.parameters.size(); ++position) {
    const Parameter& parameter = kernel.parameters[position];
    const auto& [argument, offset, image, sampler] = arguments[position];
    if (sampler != nullptr) {
      launch.bound.bind(position, *sampler);
    } else if (image != nullptr) {
      // Its place is fixed, but the program's own bytes may have to be copied.
      buffer_of(argument, parameter.is_writable);
      launch.bound.bind(position, image->texture);
    } else if (parameter.kind == ParameterKind::texture) {
      launch.bound.bind(position, NullTexture{});
    } else if (parameter.space == AddressSpace::threadgroup) {
      const std::size_t slack = context_.is_sanitized ? 0 : threadgroup_slack(kernel, arguments, position);
      launch.bound.bind(position, ThreadgroupMemory{argument.size + slack});
    } else if (argument.memory == nullptr) {
      launch.bound.bind_bytes(
          position, std::span(list_->bytes).subspan(argument.offset, argument.size).subspan(offset));
    } else if (arguments[position] != launch.bindings[position]) {
      launch.bound.bind(position, buffer_of(argument, parameter.is_writable), offset);
    }
    launch.bindings[position] = arguments[position];
  }
  return launch;
}

void Runner::execute(const Dispatch& dispatch) {
  const Kernel& kernel = *dispatch.kernel;
  const auto arguments =
      std::span(list_->arguments).subspan(dispatch.first_argument, kernel.parameters.size());
  const auto start = [&] {
    for (const Binding& argument : arguments) settle_aliases(argument.extent);
    // There is no telling where stored pointers lead.
    const bool gathers = is_concurrent_ && reach_.empty() && dispatch.counts.memory == nullptr;
    if (is_concurrent_ && !(gathers && gathered_.admits(kernel.parameters, arguments))) start_gathered();
    BoundLaunch& launch = launch_for(dispatch).bound;
    if (dispatch.counts.memory != nullptr)
      return queue_.dispatch_indirect(launch, buffer_of(dispatch.counts, /*is_written=*/false),
                                      dispatch.threadgroup);
    dispatch.counts_groups ? launch.set_threadgroups(dispatch.extents, dispatch.threadgroup)
                           : launch.set_threads(dispatch.extents, dispatch.threadgroup);
    gathers ? gathered_.add(launch, kernel.parameters, arguments) : queue_.dispatch(launch);
  };
  if (!context_.is_sanitized) return start();
  std::vector<Extent> extents = {dispatch.counts};
  for (const Binding& argument : arguments) extents.push_back(argument.extent);
  extents.insert(extents.end(), reach_.begin(), reach_.end());
  const std::string& name = kernel.label.empty() ? kernel.pipeline.signature().name : kernel.label;
  checked(fmt::format("the dispatch of '{}'", name), std::move(extents), [&] {
    start();
    if (dispatch.counts.memory == nullptr) return;
    // Plain reads come first.
    const AccessedRange counts = access_to(dispatch.counts, /*is_write=*/false);
    const auto is_later = [&](const AccessedRange& range) {
      return range.is_write || range.is_atomic || range.address > counts.address;
    };
    latest_accesses.insert(std::ranges::find_if(latest_accesses, is_later), counts);
  });
}

void Runner::execute(const Copy& copy) {
  const auto start = [&] {
    settle_aliases(copy.from);
    settle_aliases(copy.to);
    const std::span<std::byte> from = host_original_of(copy.from);
    const std::span<std::byte> to = host_original_of(copy.to);
    if (from.empty() && to.empty())
      return queue_.copy(buffer_of(copy.from, /*is_written=*/false), buffer_of(copy.to, /*is_written=*/true));
    settle();
    from.empty() ? copy.from.memory->read(copy.from.offset, to) : copy.to.memory->write(copy.to.offset, from);
  };
  if (!context_.is_sanitized) return start();
  checked("the copy", {copy.from, copy.to}, [&] {
    start();
    latest_accesses = {access_to(copy.from, /*is_write=*/false), access_to(copy.to, /*is_write=*/true)};
  });
}

void Runner::execute(const Fill& fill) {
  const auto start = [&] {
    const std::span<std::byte> to = host_original_of(fill.to);
    if (to.empty()) return queue_.fill(buffer_of(fill.to, /*is_written=*/true), fill.value);
    settle();
    std::ranges::fill(to, std::byte{fill.value});
  };
  if (!context_.is_sanitized) return start();
  checked("the fill", {fill.to}, [&] {
    start();
    latest_accesses = {access_to(fill.to, /*is_write=*/true)};
  });
}

void Runner::execute(const Barrier& barrier) {
  context_.is_sanitized ? hazards_.barrier(barrier.scope) : start_gathered();
}

// Passes run in order, so this matters to the checks alone.
void Runner::execute(const UseFence& use) {
  hazards_.use_fence(*use.fence, use.is_update);
}

void Runner::execute(const UseEvent& use) {
  settle();
  if (context_.is_sanitized) hazards_.forget_all();
  if (use.is_signal) {
    if (context_.is_sanitized) early_access::allow(submission_->position);
    return use.event->signal(use.value);
  }
  if (use.event->value() >= use.value) return;
  pause_.reset();
  submission_->set_blocked(true);
  use.event->wait(use.value);
  submission_->set_blocked(false);
  if (context_.is_sanitized) pause_.emplace();
}

void Runner::execute(const Deferred& deferred) {
  CommandList list{.bytes = list_->bytes};
  deferred.encode(list);
  run(list);
}

}  // namespace galvan::metal_api
