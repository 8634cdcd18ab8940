#pragma once

#include <llvm/ADT/SmallVector.h>

#include <atomic>
#include <cstdint>

#include "drivers/cpu/program.h"

namespace galvan::driver::cpu {

/// A launch, with its own copy of the arguments. It can run any number of times. Each run needs a block of
/// `scratch_bytes()` to itself, aligned to `cpu_scratch_alignment`.
class KernelRun {
 public:
  KernelRun(const NativeProgram& program, const Launch& launch);

  std::uint64_t scratch_bytes() const { return arguments_bytes_ + participants_ * participant_bytes_; }

  void run(std::byte* scratch) const;
  /// Stays on the calling thread if `is_short` says that the last run took less time than it takes to bring
  /// in other threads, and sets it for the next.
  void run_again(std::byte* scratch, std::atomic<bool>& is_short) const;

 private:
  struct Word {
    std::uint64_t value = 0;
    /// If not 0, the word points to the next so many of `bytes_`.
    std::size_t inline_bytes = 0;
  };

  void put_arguments(std::byte* scratch) const;
  void run_groups(std::byte* scratch, unsigned participant, std::uint64_t first, std::uint64_t count) const;

  CpuEntry entry_;
  Geometry geometry_;
  std::uint64_t groups_;
  unsigned participants_;
  llvm::SmallVector<Word, 8> words_;
  llvm::SmallVector<std::byte, 64> bytes_;
  // The block holds the words and the inline bytes, then each participant's threadgroup memory and frames.
  std::uint64_t arguments_bytes_;
  std::uint64_t frames_offset_;
  std::uint64_t participant_bytes_;
};

}  // namespace galvan::driver::cpu
