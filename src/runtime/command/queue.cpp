#include "galvan/queue.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <atomic>

#include "galvan/bound_launch.h"
#include "runtime/access.h"
#include "runtime/command/device_queue.h"
#include "runtime/command/owned_launch.h"
#include "runtime/device/device_state.h"
#include "runtime/memory/allocation.h"
#include "runtime/pipeline/kernel_log.h"
#include "runtime/pipeline/pipeline_state.h"
#include "runtime/pipeline/sanitized_pipeline.h"

namespace galvan {

using detail::Access;
using detail::Resources;

namespace {

std::shared_ptr<detail::HostWork> host_work_for(const detail::LaunchState& launch) {
  auto work = std::make_shared<detail::HostWork>();
  launch.for_each_buffer([&](const Buffer& buffer) { work->resources.keep(buffer); });
  return work;
}

// For a launch that the host runs, or prints the log of. That may be later, so it takes a copy.
[[gnu::noinline]] void run_with_host(detail::QueueState& queue, const Pipeline& pipeline,
                                     const detail::LaunchState& launch) {
  const auto copy = std::make_shared<detail::OwnedLaunch>(pipeline, launch);
  copy->launch.prepare();
  const std::shared_ptr<detail::HostWork> work = host_work_for(launch);
  work->may_block_caller = pipeline.is_sanitized();
  const auto run = pipeline.is_sanitized() ? detail::sanitize : detail::launch_with_log;
  work->run = [copy, run](detail::QueueState& runner) { run(runner, copy->launch); };
  queue.run_on_host(work);
}

[[gnu::always_inline]] inline void run_prepared(detail::QueueState& queue, const Pipeline& pipeline,
                                                const detail::LaunchState& launch) {
  if (launch.code().program == nullptr || launch.code().has_log)
    return run_with_host(queue, pipeline, launch);
  queue.launch(launch);
}

[[gnu::always_inline]] inline void run(detail::QueueState& queue, const Pipeline& pipeline,
                                       detail::LaunchState& launch) {
  if (launch.prepare()) run_prepared(queue, pipeline, launch);
}

[[gnu::always_inline]] inline void bind_and_run(detail::QueueState& queue, const Pipeline& pipeline,
                                                ArgumentList arguments, const detail::Grid& grid,
                                                const DispatchOptions& options) {
  detail::PipelineState& state = *Access::state(pipeline);
  const detail::LaunchCache::Lease lease(state.launch_cache, grid.extents);
  detail::LaunchState& launch = lease.launch(state);
  launch.set_label(options.label);
  launch.check_queue(queue.device());
  launch.set_indirect_buffers(options.indirect_buffers);
  launch.set_grid(grid);
  launch.bind_all(arguments);
  run(queue, pipeline, launch);
}

// The host reads the counts, so the launch gets the same checks and the same code as any other.
void run_indirect(detail::QueueState& queue, const std::shared_ptr<detail::OwnedLaunch>& owned,
                  const Buffer& counts, Size threadgroup) {
  detail::LaunchState& launch = owned->launch;
  launch.check_queue(queue.device());
  launch.check_counts(counts);
  launch.set_grid({1, threadgroup, /*counts_groups=*/true});
  launch.check_whole();
  const std::shared_ptr<detail::HostWork> work = host_work_for(launch);
  const Buffer used = counts.slice(0, sizeof(Extent));
  work->resources.keep(used);
  work->may_block_caller = owned->pipeline.is_sanitized();
  work->run = [owned, used, threadgroup](detail::QueueState& runner) {
    runner.synchronize();
    Extent groups{};
    Access::state(used)->memory->read(Access::offset(used), std::as_writable_bytes(std::span(groups)));
    // Several queues may replay it at once.
    detail::OwnedLaunch now(owned->pipeline, owned->launch);
    now.launch.set_grid({{groups[0], groups[1], groups[2]}, threadgroup, /*counts_groups=*/true});
    run(runner, now.pipeline, now.launch);
  };
  queue.run_on_host(work);
}

driver::Memory& memory_on(const Device& device, const Buffer& buffer) {
  if (buffer.device() == device) return *Access::state(buffer)->memory;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("the buffer is on {}, but the queue is on {}", to_string(buffer.device().id()),
                          to_string(device.id())));
}

}  // namespace

Queue::Queue(const Device& device)
    : Handle(detail::DeviceQueue::create(device, Access::state(device)->driver().create_queue(),
                                         /*is_adopted=*/false)) {}

Queue Queue::on_cuda_stream(const Device& device, void* stream) {
  auto adopted = Access::state(device)->driver().adopt_cuda_stream(stream);
  if (!adopted) {
    throw Error(ErrorKind::invalid_argument, fmt::format("{} has no CUDA streams", to_string(device.id())));
  }
  return Queue(detail::DeviceQueue::create(device, std::move(adopted), /*is_adopted=*/true));
}

Device Queue::device() const {
  return state().device();
}

void Queue::dispatch_threads(const Pipeline& pipeline, ArgumentList arguments, Size threads, Size threadgroup,
                             const DispatchOptions& options) const {
  bind_and_run(state(), pipeline, arguments, {threads, threadgroup}, options);
}

void Queue::dispatch_threadgroups(const Pipeline& pipeline, ArgumentList arguments, Size threadgroups,
                                  Size threadgroup, const DispatchOptions& options) const {
  bind_and_run(state(), pipeline, arguments, {threadgroups, threadgroup, /*counts_groups=*/true}, options);
}

void Queue::dispatch(BoundLaunch& launch) const {
  detail::OwnedLaunch& owned = *launch.state_;
  owned.launch.check_queue(state().device());
  run(state(), owned.pipeline, owned.launch);
}

void Queue::dispatch_concurrently(std::span<BoundLaunch* const> launches) const {
  llvm::SmallVector<detail::OwnedLaunch*, 8> prepared;
  for (BoundLaunch* const launch : launches) {
    launch->state_->launch.check_queue(state().device());
    if (launch->state_->launch.prepare()) prepared.push_back(launch->state_.get());
  }
  // Other threads' launches may come between.
  static std::atomic<std::uint64_t> last_set = 0;
  const std::uint64_t set = ++last_set;
  for (std::size_t index = 0; index < prepared.size(); ++index) {
    detail::LaunchState& launch = prepared[index]->launch;
    launch.set_concurrency({set, /*has_more=*/index + 1 < prepared.size()});
    const llvm::scope_exit reset([&] { launch.set_concurrency({}); });
    run_prepared(state(), prepared[index]->pipeline, launch);
  }
}

void Queue::dispatch_indirect(const Pipeline& pipeline, ArgumentList arguments, const Buffer& counts,
                              Size threadgroup, const DispatchOptions& options) const {
  const auto owned = std::make_shared<detail::OwnedLaunch>(pipeline);
  owned->set_label(options.label);
  owned->set_indirect_buffers(options.indirect_buffers);
  owned->launch.bind_all(arguments);
  owned->own_arguments();
  run_indirect(state(), owned, counts, threadgroup);
}

void Queue::dispatch_indirect(const BoundLaunch& launch, const Buffer& counts, Size threadgroup) const {
  run_indirect(state(), std::make_shared<detail::OwnedLaunch>(launch.state_->pipeline, launch.state_->launch),
               counts, threadgroup);
}

void Queue::copy(const Buffer& from, const Buffer& to) const {
  const driver::Memory& source = memory_on(state().device(), from);
  driver::Memory& target = memory_on(state().device(), to);
  const std::size_t from_offset = Access::offset(from);
  const std::size_t to_offset = Access::offset(to);
  const std::size_t size = from.size();
  if (size > to.size()) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("cannot copy {} bytes into a buffer of {} bytes", size, to.size()));
  }
  if (overlap({source.address() + from_offset, size}, {target.address() + to_offset, size})) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("cannot copy {} bytes from offset {} to offset {} of one buffer: they overlap",
                            size, from_offset, to_offset));
  }
  if (size == 0) return;
  state().submit([&](driver::CommandSink& queue, Resources& resources) {
    resources.keep(from);
    resources.keep(Access::state(to), {target.address() + to_offset, size});
    queue.copy(source, from_offset, target, to_offset, size);
  });
}

void Queue::fill(const Buffer& buffer, std::uint8_t value) const {
  driver::Memory& memory = memory_on(state().device(), buffer);
  if (buffer.size() == 0) return;
  state().submit([&](driver::CommandSink& queue, Resources& resources) {
    resources.keep(buffer);
    queue.fill(memory, Access::offset(buffer), buffer.size(), std::byte{value});
  });
}

}  // namespace galvan
