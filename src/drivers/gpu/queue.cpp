#include "drivers/gpu/queue.h"

#include <utility>

#include "drivers/gpu/kernel_launch.h"
#include "drivers/gpu/memory.h"

namespace galvan::driver::gpu {
namespace {

class StreamEvent : public Event {
 public:
  explicit StreamEvent(SharedContext context, unsigned flags = 0) : context_(std::move(context)) {
    context_->check(context_->enter()->event_create(&handle_, flags), "making an event");
  }
  ~StreamEvent() override { context_->enter()->event_destroy(handle_); }

  EventHandle handle() const { return handle_; }

  // Work that failed has ended too; `wait` reports it.
  bool is_done() const override { return context_->enter()->event_query(handle_) != Result::not_ready; }

  void wait() const override {
    context_->check(context_->enter()->event_synchronize(handle_), "waiting for work");
  }

  double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    const EventHandle start = static_cast<const StreamEvent&>(earlier).handle_;
    context_->check(context_->enter()->event_elapsed_time(&milliseconds, start, handle_), "timing work");
    return milliseconds * 1e-3;
  }

 private:
  SharedContext context_;
  EventHandle handle_ = nullptr;
};

/// Also tells of the stray writes before it.
class ReportingEvent final : public StreamEvent {
 public:
  ReportingEvent(SharedContext context, std::shared_ptr<ReportLog> log)
      : StreamEvent(std::move(context)), log_(std::move(log)), point_(log_->close()) {}

  std::optional<Failure> take_failure() const override {
    const std::optional<Error> error = log_->take_failure(point_);
    return error ? std::optional(Failure{std::make_exception_ptr(*error)}) : std::nullopt;
  }

 private:
  std::shared_ptr<ReportLog> log_;
  ReportLog::Point point_;
};

class Stream final : public Queue {
 public:
  Stream(SharedContext context, SharedReportPool reports)
      : context_(std::move(context)), log_(std::make_shared<ReportLog>(std::move(reports))) {
    context_->check(context_->enter()->stream_create(&handle_, stream_non_blocking), "making a queue");
  }
  Stream(SharedContext context, SharedReportPool reports, StreamHandle adopted)
      : context_(std::move(context)),
        log_(std::make_shared<ReportLog>(std::move(reports))),
        handle_(adopted),
        is_adopted_(true) {}

  ~Stream() override {
    const auto api = context_->enter();
    api->stream_synchronize(handle_);
    if (!is_adopted_) api->stream_destroy(handle_);
  }

  void launch(const Program& program, const Launch& launch) override {
    const auto api = context_->enter();
    const auto stage_here = [&](std::span<const std::byte> bytes) { return stage(bytes); };

    KernelCalls calls(program, launch, log_->open_report().enter(program, launch), stage_here);
    // The owner of an adopted stream may have put anything between.
    Predecessor latest = std::exchange(latest_, {});
    const bool starts_early = !is_adopted_ && calls.follow(latest, launch.concurrency);
    do {
      const KernelCall& call = calls.current();
      const LaunchConfig config{call.grid,
                                call.block,
                                call.shared_bytes,
                                handle_,
                                &programmatic_stream_serialization,
                                starts_early ? 1U : 0U};
      const Result result = api->launch_kernel_ex != nullptr
                                ? api->launch_kernel_ex(&config, call.function, call.parameters, nullptr)
                                : api->launch_kernel(call.function, call.grid[0], call.grid[1], call.grid[2],
                                                     call.block[0], call.block[1], call.block[2],
                                                     call.shared_bytes, handle_, call.parameters, nullptr);
      context_->check(result, "launching a kernel");
    } while (calls.advance());
    latest_ = latest;
  }

  void copy(const Memory& from, std::size_t from_offset, Memory& to, std::size_t to_offset,
            std::size_t size) override {
    context_->check(context_->enter()->copy_async(to.address() + to_offset, from.address() + from_offset,
                                                  size, for_other_command()),
                    "copying a buffer");
  }

  void fill(Memory& memory, std::size_t offset, std::size_t size, std::byte value) override {
    context_->check(
        context_->enter()->memset_d8_async(memory.address() + offset, std::to_integer<std::uint8_t>(value),
                                           size, for_other_command()),
        "filling a buffer");
  }

  void replay(const Sequence& sequence) override {
    const auto* whole = dynamic_cast<const StreamSequence*>(&sequence);
    if (whole == nullptr) return Queue::replay(sequence);
    for (const std::shared_ptr<Report>& report : whole->reports()) log_->add(report);
    whole->launch(for_other_command());
  }

  std::shared_ptr<Event> record() override {
    auto event = std::make_shared<ReportingEvent>(context_, log_);
    context_->check(context_->enter()->event_record(event->handle(), for_other_command()),
                    "recording an event");
    return event;
  }

  bool try_synchronize() override {
    const ReportLog::Point point = log_->now();
    context_->check(context_->enter()->stream_synchronize(handle_), "waiting for work");
    return !log_->has_failure(point) && !log_->shows_failure();
  }

  bool shows_failure() override { return log_->shows_failure(); }

  void wait_for(std::shared_ptr<Event> event) override {
    const EventHandle handle = static_cast<const StreamEvent&>(*event).handle();
    context_->check(context_->enter()->stream_wait_event(for_other_command(), handle, 0),
                    "waiting for an event");
  }

 private:
  StreamHandle for_other_command() {
    latest_ = {};
    return handle_;
  }

  // One area serves every launch, since the copy into it runs after the launch before has ended.
  Address stage(std::span<const std::byte> bytes) {
    const auto api = context_->enter();
    if (bytes.size() > staging_size_) {
      context_->check(api->stream_synchronize(handle_), "waiting for work");
      staging_ = allocate_memory(context_, 2 * bytes.size(), false);
      staging_size_ = 2 * bytes.size();
    }
    context_->check(
        api->memcpy_htod_async(staging_->address(), bytes.data(), bytes.size(), for_other_command()),
        "copying inline bytes");
    return staging_->address();
  }

  SharedContext context_;
  std::shared_ptr<ReportLog> log_;
  StreamHandle handle_ = nullptr;
  bool is_adopted_ = false;
  Predecessor latest_;
  // Holds what a kernel does not take by value.
  std::unique_ptr<Memory> staging_;
  std::size_t staging_size_ = 0;
};

/// Puts each command on the stream of the thread that gives it, behind the command before.
class PerThreadStreams final : public Queue {
 public:
  PerThreadStreams(const SharedContext& context, SharedReportPool reports, StreamHandle handle)
      : context_(context),
        handle_(handle),
        stream_(context, std::move(reports), handle),
        latest_(context, event_without_timing) {}
  ~PerThreadStreams() override { context_->enter()->event_synchronize(latest_.handle()); }

  void launch(const Program& program, const Launch& launch) override {
    in_turn([&] { stream_.launch(program, launch); });
  }
  void copy(const Memory& from, std::size_t from_offset, Memory& to, std::size_t to_offset,
            std::size_t size) override {
    in_turn([&] { stream_.copy(from, from_offset, to, to_offset, size); });
  }
  void fill(Memory& memory, std::size_t offset, std::size_t size, std::byte value) override {
    in_turn([&] { stream_.fill(memory, offset, size, value); });
  }
  void replay(const Sequence& sequence) override {
    in_turn([&] { stream_.replay(sequence); });
  }
  void wait_for(std::shared_ptr<Event> event) override {
    in_turn([&] { stream_.wait_for(std::move(event)); });
  }
  std::shared_ptr<Event> record() override {
    follow_latest();
    return stream_.record();
  }
  bool shows_failure() override { return stream_.shows_failure(); }

 private:
  void follow_latest() {
    context_->check(context_->enter()->stream_wait_event(handle_, latest_.handle(), 0),
                    "waiting for an event");
  }

  void in_turn(llvm::function_ref<void()> command) {
    follow_latest();
    command();
    context_->check(context_->enter()->event_record(latest_.handle(), handle_), "recording an event");
  }

  SharedContext context_;
  StreamHandle handle_;
  Stream stream_;
  StreamEvent latest_;
};

}  // namespace

std::unique_ptr<Queue> create_stream(SharedContext context, SharedReportPool reports) {
  return std::make_unique<Stream>(std::move(context), std::move(reports));
}

std::unique_ptr<Queue> adopt_stream(SharedContext context, SharedReportPool reports, StreamHandle stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) == per_thread_stream)
    return std::make_unique<PerThreadStreams>(context, std::move(reports), stream);
  return std::make_unique<Stream>(std::move(context), std::move(reports), stream);
}

}  // namespace galvan::driver::gpu
