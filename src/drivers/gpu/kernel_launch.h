#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <span>

#include "abi/gpu.h"
#include "drivers/driver.h"
#include "drivers/gpu/api.h"

namespace galvan::driver::gpu {

inline constexpr std::size_t staging_alignment = 256;

/// Sees to it that the bytes are on the device when the kernel starts, and returns where.
using Stage = llvm::function_ref<Address(std::span<const std::byte>)>;

/// A stream's latest command.
struct Predecessor {
  bool is_kernel = false;
  /// The set whose launches may join it, or 0.
  std::uint64_t open_set = 0;
};

/// A launch as the vendor's calls, of which a grid beyond its limits takes several.
class KernelCalls {
 public:
  /// What the kernel does not take by value goes to `stage` first, all at once.
  KernelCalls(const Program& program, const Launch& launch, Address report, Stage stage);
  KernelCalls(const KernelCalls&) = delete;
  KernelCalls& operator=(const KernelCalls&) = delete;

  /// Lets the launch start as early behind `latest` as it can, and takes its place. Says whether the call
  /// needs `programmatic_stream_serialization`.
  bool follow(Predecessor& latest, Concurrency concurrency);

  const KernelCall& current() const { return call_; }
  /// Goes on to the next call, if there is one.
  bool advance() { return is_in_parts_ && advance_part(); }

 private:
  bool add_surplus_blocks();
  bool advance_part();
  void fit_grid();

  KernelCall call_;
  bool is_in_parts_ = false;
  std::uint32_t controls_;
  Extent groups_;
  Extent max_grid_;
  Extent first_group_{};
  void* parameter_ = nullptr;
  alignas(argument_block_alignment) std::array<std::byte, max_parameter_bytes> block_;
};

}  // namespace galvan::driver::gpu
