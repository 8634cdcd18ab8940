#pragma once

#include <list>
#include <optional>
#include <unordered_map>

#include "execution/commands.h"
#include "execution/gathering.h"
#include "execution/hazards.h"
#include "galvan/bound_launch.h"

namespace galvan::metal_api {

/// Runs one MTLCommandQueue's command buffers, one at a time and each to its end.
///
/// It waits for an event itself, with the device idle, and so never leaves work held back in Galvan's queue.
/// That lets the host move or copy any memory after a bounded wait.
class Runner {
 public:
  struct Submission {
    const CommandList& list;
    std::string label;
    early_access::Position position;
    std::uint64_t known_complete;
    /// Of its residency sets and the queue's.
    std::vector<Extent> resident;
    /// Called with true before a wait for an event, and with false after it.
    std::function<void(bool)> set_blocked;
  };

  explicit Runner(Context& context) : context_(context), queue_(context.device) {}

  /// Gives the first failure, which it has printed. Later commands run all the same, so that no signal is
  /// lost.
  std::optional<Error> run(const Submission& submission);

  /// For the pipelines' `SanitizerOptions::on_accesses`.
  static void note_accesses(std::span<const AccessedRange> accesses);

 private:
  struct Launch {
    BoundLaunch bound;
    /// What it has for each parameter that is bound to memory.
    std::vector<Binding> bindings;
    std::uint64_t label_version = 0;
    std::uint64_t reach_version = 0;
  };
  struct Use {
    const Buffer* buffer;
    bool is_written = false;
  };

  void run(const CommandList& list);
  void execute(const BeginPass& begin);
  void execute(const EndPass& end);
  void execute(const UseLabel& use);
  void execute(const Dispatch& dispatch);
  void execute(const Copy& copy);
  void execute(const Fill& fill);
  void execute(const Barrier& barrier);
  void execute(const UseMemory& use);
  void execute(const UseFence& use);
  void execute(const UseEvent& use);
  void execute(const Deferred& deferred);

  Launch& launch_for(const Dispatch& dispatch);
  void start_gathered();
  Buffer buffer_of(const Extent& extent, bool is_written);
  /// Waits for all work so far, and brings the host's memory up to date.
  void settle();
  /// Settles if work so far has written these bytes of the host through another buffer.
  void settle_aliases(const Extent& extent);
  template <typename Action>
  void guarded(Action action);
  template <typename Action>
  void checked(std::string_view what, std::vector<Extent> extents, Action action);
  void report(const std::vector<std::string>& hazards);

  Context& context_;
  const Queue queue_;
  Hazards hazards_;

  const Submission* submission_ = nullptr;
  const CommandList* list_ = nullptr;
  std::optional<Error> failure_;
  std::optional<early_access::Pause> pause_;
  /// A kernel has several if it is dispatched more than once among the gathered.
  std::unordered_map<const Kernel*, std::list<Launch>> launches_;
  bool is_concurrent_ = false;
  Gathering gathered_;
  std::unordered_map<Memory*, Use> uses_;
  std::string label_;
  std::uint64_t label_version_ = 0;
  /// What kernels may follow pointers to.
  std::set<std::shared_ptr<Memory>> addressed_;
  std::vector<Extent> reach_;
  std::uint64_t reach_version_ = 0;
  std::size_t work_count_ = 0;
};

}  // namespace galvan::metal_api
