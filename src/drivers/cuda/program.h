#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "drivers/cuda/context.h"
#include "drivers/gpu/program.h"

namespace galvan::driver::cuda {

/// PTX, assembled by the driver.
class PtxProgram final : public gpu::BlockProgram {
 public:
  PtxProgram(SharedContext context, const CompiledKernel& kernel, const LaunchFacts& facts);

  gpu::LaunchPlan plan(const Extent& groups, const Extent& block) const override;

 private:
  class Module {
   public:
    Module(const Context& context, const std::string& ptx, const std::string& symbol,
           std::uint32_t max_registers, std::uint32_t shared_bytes);
    ~Module();
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    FunctionHandle function() const { return function_; }
    std::uint32_t max_threads() const { return max_threads_; }
    std::uint32_t registers() const { return registers_; }
    std::uint32_t local_bytes() const { return local_bytes_; }

   private:
    const Context& context_;
    ModuleHandle handle_ = nullptr;
    FunctionHandle function_ = nullptr;
    int max_threads_ = 0;
    int registers_ = 0;
    int local_bytes_ = 0;
  };

  /// The kernel gets all the registers that it wants. For a block so large that they do not fit, it is
  /// assembled again with fewer, and for a launch of few warps with more.
  FunctionHandle function_for(std::uint32_t block_threads, std::uint64_t blocks) const;
  const Module& with_registers(std::uint32_t registers) const;

  SharedContext context_;
  std::string ptx_;
  std::string symbol_;
  std::uint32_t shared_bytes_;
  std::uint32_t controls_;
  Module unbounded_;
  mutable std::mutex mutex_;
  mutable std::map<std::uint32_t, Module> by_register_bound_;
};

}  // namespace galvan::driver::cuda
