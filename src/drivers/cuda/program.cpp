#include "drivers/cuda/program.h"

#include <algorithm>
#include <array>
#include <utility>

#include "abi/ptx.h"
#include "abi/symbol.h"
#include "support/arithmetic.h"

namespace galvan::driver::cuda {
namespace {

constexpr std::uint32_t most_registers = 255;
constexpr std::uint32_t default_shared_bytes = 48 << 10;
// A multiprocessor holds at most 32 blocks, so smaller ones do not fill it.
constexpr std::uint32_t fewest_block_threads = 64;

// A multiprocessor has four register files. Warps are dealt to them in turn, and get registers in eights.
std::uint32_t registers_that_fit(std::uint32_t block_threads) {
  constexpr std::uint32_t files = 4;
  constexpr std::uint32_t registers_per_file = 16384;
  const std::uint32_t warps_per_file = (block_threads - 1) / (files * simdgroup_width) + 1;
  return registers_per_file / (warps_per_file * simdgroup_width) / 8 * 8;
}

// The way to a block that starts about when this one ends; blocks start in order, x fastest. The data of a
// launch that fills the GPU only a few times may well be in the cache, so that gets a way that leads out of
// the grid.
Extent look_ahead(const Extent& groups, std::uint32_t block_threads, std::uint32_t resident_threads) {
  constexpr std::uint64_t fewest_waves = 8;
  // The code may double it.
  constexpr std::uint32_t out_of_grid = 1U << 30;
  std::uint64_t blocks_per_step = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (blocks_per_step * groups[axis] * block_threads >= fewest_waves * resident_threads) {
      Extent way{};
      way[axis] = divide_rounding_up(resident_threads / block_threads, blocks_per_step);
      return way;
    }
    blocks_per_step *= groups[axis];
  }
  return {out_of_grid, out_of_grid, out_of_grid};
}

std::uint32_t controls_of(std::string_view ptx, int capability) {
  if (capability < launch_control::first_capability) return 0;
  // Loads through the read-only cache are outside the memory model, and may pass a wait.
  const bool may_wait = ptx.find("ld.global.nc") == std::string_view::npos;
  // A launch that joins counts on its start to drop old lines from the first cache. PTX promises that only of
  // a wait, so this is for the GPUs on which it has been tested.
  const bool may_join = capability == 90;
  return (may_wait ? launch_control::waits : 0) |
         (may_join ? launch_control::joins | launch_control::starts_next : 0);
}

void* as_option(std::uintptr_t value) {
  return reinterpret_cast<void*>(value);
}

}  // namespace

PtxProgram::Module::Module(const Context& context, const std::string& ptx, const std::string& symbol,
                           std::uint32_t max_registers, std::uint32_t shared_bytes)
    : context_(context) {
  std::array<char, 4096> log{};
  std::array options = {JitOption::error_log, JitOption::error_log_size, JitOption::line_info,
                        JitOption::max_registers};
  std::array<void*, 4> values = {log.data(), as_option(log.size() - 1), as_option(1),
                                 as_option(max_registers)};
  // Even the highest bound makes the assembler spend registers more freely than no bound does.
  const unsigned option_count = options.size() - (max_registers == most_registers ? 1 : 0);

  const auto cuda = context.enter_cuda();
  Result result =
      cuda->module_load_data_ex(&handle_, ptx.c_str(), option_count, options.data(), values.data());
  context.check(result,
                log.front() ? "loading a kernel (" + std::string(log.data()) + ")" : "loading a kernel");
  result = cuda->module_get_function(&function_, handle_, symbol.c_str());
  const auto ask = [&](int& value, FunctionAttribute attribute) {
    if (result == Result::success) result = cuda->func_get_attribute(&value, attribute, function_);
  };
  ask(max_threads_, FunctionAttribute::max_threads_per_block);
  ask(registers_, FunctionAttribute::registers);
  ask(local_bytes_, FunctionAttribute::local_bytes);
  if (result == Result::success && shared_bytes > default_shared_bytes) {
    result = cuda->func_set_attribute(function_, FunctionAttribute::max_dynamic_shared_bytes,
                                      static_cast<int>(shared_bytes));
  }
  if (result != Result::success) cuda->module_unload(handle_);
  context.check(result, "loading a kernel");
}

PtxProgram::Module::~Module() {
  context_.enter_cuda()->module_unload(handle_);
}

PtxProgram::PtxProgram(SharedContext context, const CompiledKernel& kernel, const LaunchFacts& facts)
    : BlockProgram(kernel, facts),
      context_(std::move(context)),
      ptx_(kernel.code),
      symbol_(symbol_for(kernel.signature.name)),
      shared_bytes_(kernel.static_threadgroup_bytes),
      controls_(controls_of(ptx_, context_->capability())),
      unbounded_(*context_, ptx_, symbol_, most_registers, shared_bytes_) {}

gpu::LaunchPlan PtxProgram::plan(const Extent& groups, const Extent& block) const {
  const std::uint32_t threads = block[0] * block[1] * block[2];
  return {function_for(threads, std::uint64_t{groups[0]} * groups[1] * groups[2]), gpu::max_grid,
          look_ahead(groups, std::max(threads, fewest_block_threads), context_->resident_threads()),
          controls_};
}

FunctionHandle PtxProgram::function_for(std::uint32_t block_threads, std::uint64_t blocks) const {
  if (block_threads > unbounded_.max_threads())
    return with_registers(registers_that_fit(block_threads)).function();
  // A block that has a multiprocessor to itself leaves it idle at each barrier. A second one is worth a few
  // registers, but no spill.
  const std::uint32_t for_two = registers_that_fit(2 * block_threads);
  if (unbounded_.registers() > for_two && 4 * unbounded_.registers() <= 5 * for_two && block_threads > 256) {
    const Module& lean = with_registers(for_two);
    if (lean.local_bytes() <= unbounded_.local_bytes()) return lean.function();
  }
  // The assembler puts loads off to save registers, which a launch of few warps for each multiprocessor has
  // to spare. Assembling again does not pay for a launch of fewer still, nor for a small or a huge kernel.
  if (unbounded_.registers() > 64 && unbounded_.registers() <= 128) {
    const std::uint64_t share = context_->resident_threads() / blocks / block_threads;
    if (share >= 8 && share <= 64 && registers_that_fit(block_threads) >= most_registers)
      return with_registers(most_registers - 1).function();
  }
  return unbounded_.function();
}

const PtxProgram::Module& PtxProgram::with_registers(std::uint32_t registers) const {
  const std::scoped_lock lock(mutex_);
  return by_register_bound_.try_emplace(registers, *context_, ptx_, symbol_, registers, shared_bytes_)
      .first->second;
}

}  // namespace galvan::driver::cuda
