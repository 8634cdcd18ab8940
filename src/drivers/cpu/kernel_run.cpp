#include "drivers/cpu/kernel_run.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "drivers/cpu/thread_pool.h"
#include "drivers/cpu/worker.h"
#include "support/arithmetic.h"

namespace galvan::driver::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Keeps the processor's prefetcher from taking the next participant's lines.
constexpr std::uint64_t gap = 4096;
constexpr std::chrono::microseconds time_to_bring_in_threads(3);
constexpr std::uint32_t no_site = UINT32_MAX;

// Enough for any vector type.
std::uint64_t padded(std::uint64_t size) {
  return round_up(size, cpu_scratch_alignment);
}

unsigned participants_for(const NativeProgram& program, const Extent& group_size, std::uint64_t groups) {
  constexpr std::uint64_t short_work = std::chrono::nanoseconds(time_to_bring_in_threads).count();
  const std::optional<std::uint64_t> work = program.kernel().most_work;
  if (work && groups <= short_work && *work * program.simdgroups(group_size) * groups <= short_work) return 1;
  return std::min<std::uint64_t>(groups, ThreadPool::instance().size());
}

std::uint64_t address_of(const std::byte* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

/// What the threads of one run share.
class KernelRun::Attempt {
 public:
  // A kernel may write to its inline bytes, so each run gets them afresh.
  Attempt(const KernelRun& owner, std::byte* block, const Stop& signal)
      : launch(owner), scratch(block), stop(signal) {
    std::ranges::copy(launch.packed_, scratch);
    launch.staged_.copy_to(staged());
    launch.staged_.relocate(scratch, address_of(staged()));
  }

  std::byte* staged() const { return scratch + launch.staged_offset_; }
  bool is_over() const {
    return stray_site.load(std::memory_order_relaxed) != no_site || stop.is_requested();
  }

  void run_groups(unsigned participant, std::uint64_t first, std::uint64_t count);

  void share_out(std::uint64_t count, ThreadPool::LoopBody body) const {
    ThreadPool::instance().parallel_for(count, launch.participants_, body, [&] { stop.poll(); });
  }

  void throw_if_failed() const {
    if (stray_site == no_site) return;
    const CompiledKernel& kernel = launch.program_->kernel();
    std::vector<std::uint64_t> sizes(kernel.arguments.slots.size());
    const std::span<std::byte> bounds = std::as_writable_bytes(std::span(sizes));
    std::copy_n(launch.packed_.data() + kernel.arguments.bound_of(0), bounds.size(), bounds.data());
    throw stray_write_error(kernel.signature, launch.label_, kernel.write_sites.at(stray_site), sizes);
  }

  const KernelRun& launch;
  std::byte* const scratch;
  const Stop& stop;
  std::atomic<std::uint32_t> stray_site = no_site;
};

class KernelRun::Participant final : public Worker {
 public:
  Participant(Attempt& attempt, unsigned number)
      : attempt_(attempt),
        launch_(attempt.launch),
        number_(number),
        own_(attempt.scratch + launch_.participants_offset() + number * launch_.participant_bytes_) {}

  void run_groups(std::uint64_t first, std::uint64_t count) {
    run([&] { launch_.program_->entry()(attempt_.scratch, first, count, own_, frames()); });
  }

  void for_each_range(bool writes, Visit visit) const override {
    for (const BufferRanges& buffer : launch_.buffers_) visit(writes ? buffer.bound : buffer.allocation);
    for (const StagedBytes::Piece& piece : launch_.staged_.pieces())
      visit({address_of(attempt_.staged()) + piece.offset, piece.size});
    visit({address_of(own_), launch_.threadgroup_bytes_});
    for (const DataSection& section : launch_.program_->data_sections()) {
      if (!writes || section.is_writable) visit(section.range);
    }
    // The rest of a frame holds the generated code's own values, pointers among them.
    const CompiledKernel& kernel = launch_.program_->kernel();
    if (kernel.private_bytes <= cpu_scratch_alignment) return;
    const std::uint64_t end = launch_.program_->frame_bytes(launch_.group_size_);
    for (std::uint64_t frame = 0; frame < end; frame += kernel.frame_bytes)
      visit({address_of(frames()) + frame + cpu_scratch_alignment,
             kernel.private_bytes - cpu_scratch_alignment});
  }

  bool should_stop() override { return (number_ == 0 && attempt_.stop.poll()) || attempt_.is_over(); }

  void note_stray_write(std::uint32_t site) override {
    std::uint32_t none = no_site;
    attempt_.stray_site.compare_exchange_strong(none, site);
  }

 private:
  std::byte* frames() const { return own_ + launch_.frames_offset_; }

  Attempt& attempt_;
  const KernelRun& launch_;
  const unsigned number_;
  std::byte* const own_;
};

void KernelRun::Attempt::run_groups(unsigned participant, std::uint64_t first, std::uint64_t count) {
  if (!is_over()) Participant(*this, participant).run_groups(first, count);
}

KernelRun::KernelRun(const NativeProgram& program, const Launch& launch)
    : program_(&program),
      group_size_(launch.geometry.group_size),
      groups_(std::uint64_t{launch.geometry.groups[0]} * launch.geometry.groups[1] *
              launch.geometry.groups[2]),
      participants_(participants_for(program, group_size_, groups_)),
      threadgroup_bytes_(launch.threadgroup_bytes),
      staged_offset_(padded(program.kernel().arguments.size)),
      frames_offset_(padded(launch.threadgroup_bytes)),
      participant_bytes_(frames_offset_ + padded(program.frame_bytes(group_size_) + gap)) {
  if (!launch.label.empty()) label_ = launch.label;
  const ArgumentLayout& layout = program.kernel().arguments;
  packed_.resize_for_overwrite(layout.size);
  pack_arguments(layout, {launch.geometry}, launch.arguments, packed_.data(),
                 [&](std::size_t position, std::span<const std::byte> bytes) {
                   staged_.add(layout.slots[position].offset, bytes);
                 });
  const auto add_ranges = [&](const BufferArgument& buffer) {
    const std::uint64_t start = buffer.memory->address();
    buffers_.push_back(
        {{buffer.address() - buffer.before, buffer.before + buffer.size}, {start, buffer.allocated_bytes}});
  };
  for (const Argument& argument : launch.arguments) {
    if (const auto* const buffer = std::get_if<BufferArgument>(&argument)) add_ranges(*buffer);
  }
  std::ranges::for_each(launch.indirect_memory, add_ranges);
}

void KernelRun::run(std::byte* scratch, const Stop& stop) const {
  if (stop.poll()) return;
  Attempt attempt(*this, scratch, stop);
  attempt.share_out(groups_, [&](unsigned participant, std::uint64_t first, std::uint64_t count) {
    attempt.run_groups(participant, first, count);
  });
  attempt.throw_if_failed();
}

void KernelRun::run_again(std::byte* scratch, const Stop& stop, std::atomic<bool>& is_short) const {
  if (participants_ == 1) return run(scratch, stop);
  Attempt attempt(*this, scratch, stop);
  const auto finish = [&](Clock::duration work) {
    is_short.store(work < time_to_bring_in_threads, std::memory_order_relaxed);
    attempt.throw_if_failed();
  };

  std::uint64_t done = 0;
  if (is_short.load(std::memory_order_relaxed)) {
    // New data can make it long, which the first group is likely to show.
    const Clock::time_point start = Clock::now();
    attempt.run_groups(0, 0, ++done);
    if (Clock::now() - start < time_to_bring_in_threads) {
      attempt.run_groups(0, done, groups_ - done);
      return finish(Clock::now() - start);
    }
  }

  std::atomic<Clock::rep> ticks = 0;
  attempt.share_out(groups_ - done, [&](unsigned participant, std::uint64_t first, std::uint64_t count) {
    const Clock::time_point start = Clock::now();
    attempt.run_groups(participant, done + first, count);
    ticks += (Clock::now() - start).count();
  });
  finish(done == 0 ? Clock::duration(ticks) : Clock::duration::max());
}

}  // namespace galvan::driver::cpu
