#include "drivers/cpu/kernel_run.h"

#include <algorithm>
#include <chrono>

#include "drivers/cpu/thread_pool.h"
#include "support/arithmetic.h"

namespace galvan::driver::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// A kernel that overruns its threadgroup memory by a little does not reach the frames.
constexpr std::uint64_t gap = 4096;
constexpr std::chrono::microseconds time_to_bring_in_threads(3);

// Enough for any vector type, and spare bytes between neighbours.
std::uint64_t padded(std::uint64_t size) {
  return round_up(size + 1, cpu_scratch_alignment);
}

}  // namespace

KernelRun::KernelRun(const NativeProgram& program, const Launch& launch)
    : entry_(program.entry()),
      geometry_(launch.geometry),
      groups_(std::uint64_t{geometry_.groups[0]} * geometry_.groups[1] * geometry_.groups[2]),
      participants_(std::min<std::uint64_t>(groups_, ThreadPool::instance().size())),
      arguments_bytes_(padded(launch.arguments.size() * sizeof(std::uint64_t))),
      frames_offset_(padded(launch.threadgroup_bytes + gap)),
      participant_bytes_(frames_offset_ + padded(program.frame_bytes(geometry_.group_size) + gap)) {
  for (const Argument& argument : launch.arguments) {
    words_.push_back(
        {.value = (argument.memory != nullptr ? argument.memory->address() : 0) + argument.offset,
         .inline_bytes = argument.bytes.size()});
    bytes_.append(argument.bytes.begin(), argument.bytes.end());
    if (!argument.bytes.empty()) arguments_bytes_ += padded(argument.bytes.size());
  }
}

void KernelRun::run(std::byte* scratch) const {
  put_arguments(scratch);
  ThreadPool::instance().parallel_for(groups_, participants_,
                                      [&](unsigned participant, std::uint64_t first, std::uint64_t count) {
                                        run_groups(scratch, participant, first, count);
                                      });
}

void KernelRun::run_again(std::byte* scratch, std::atomic<bool>& is_short) const {
  if (participants_ == 1) return run(scratch);
  put_arguments(scratch);
  const auto note = [&](Clock::duration work) {
    is_short.store(work < time_to_bring_in_threads, std::memory_order_relaxed);
  };

  std::uint64_t done = 0;
  if (is_short.load(std::memory_order_relaxed)) {
    // New data can make it long, which the first group is likely to show.
    const Clock::time_point start = Clock::now();
    run_groups(scratch, 0, 0, ++done);
    if (Clock::now() - start < time_to_bring_in_threads) {
      run_groups(scratch, 0, done, groups_ - done);
      return note(Clock::now() - start);
    }
  }

  std::atomic<Clock::rep> ticks = 0;
  ThreadPool::instance().parallel_for(groups_ - done, participants_,
                                      [&](unsigned participant, std::uint64_t first, std::uint64_t count) {
                                        const Clock::time_point start = Clock::now();
                                        run_groups(scratch, participant, done + first, count);
                                        ticks += (Clock::now() - start).count();
                                      });
  note(done == 0 ? Clock::duration(ticks) : Clock::duration::max());
}

// A kernel may write to its inline bytes, so each run gets them afresh.
void KernelRun::put_arguments(std::byte* scratch) const {
  auto* place = reinterpret_cast<std::uint64_t*>(scratch);
  std::byte* copy = scratch + padded(words_.size() * sizeof(std::uint64_t));
  const std::byte* bytes = bytes_.data();
  for (const Word& word : words_) {
    *place++ = word.inline_bytes == 0 ? word.value : reinterpret_cast<std::uintptr_t>(copy);
    if (word.inline_bytes == 0) continue;
    std::byte* const end = copy + padded(word.inline_bytes);
    std::fill(std::copy_n(bytes, word.inline_bytes, copy), end, std::byte{0});
    bytes += word.inline_bytes;
    copy = end;
  }
}

void KernelRun::run_groups(std::byte* scratch, unsigned participant, std::uint64_t first,
                           std::uint64_t count) const {
  std::byte* const own = scratch + arguments_bytes_ + participant * participant_bytes_;
  entry_(reinterpret_cast<const std::uint64_t*>(scratch), &geometry_, first, count, own,
         own + frames_offset_);
}

}  // namespace galvan::driver::cpu
