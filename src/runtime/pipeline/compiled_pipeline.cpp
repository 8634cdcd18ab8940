#include <atomic>
#include <bit>
#include <map>
#include <numeric>

#include "abi/log.h"
#include "compiler/target.h"
#include "runtime/access.h"
#include "runtime/activity/profiler.h"
#include "runtime/device/device_state.h"
#include "runtime/pipeline/kernel_log.h"
#include "runtime/pipeline/pipeline_shape.h"
#include "runtime/pipeline/pipeline_state.h"
#include "support/fork.h"

namespace galvan::detail {
namespace {

/// All that holds for the launch, except what a driver works out for itself.
LaunchFacts launch_facts(const Geometry& geometry, const ArgumentFacts& arguments) {
  const auto& [threads, group, groups] = geometry;
  const bool rows_fill_simdgroups = group[0] % simdgroup_width == 0 && threads[0] % simdgroup_width == 0;
  const auto is_whole = [&](int axis) { return std::uint64_t{groups[axis]} * group[axis] == threads[axis]; };
  return {.lanes_in_one_row = rows_fill_simdgroups || (group[1] == 1 && group[2] == 1),
          .whole_groups = is_whole(0) && is_whole(1) && is_whole(2),
          .aligned_buffers = arguments.aligned,
          .distinct_buffers = arguments.distinct,
          .small_buffers = arguments.small,
          .inline_arguments = arguments.inline_arguments};
}

/// None unless the launch is large enough, and its groups and simdgroups are whole.
std::optional<TileFacts> tile_facts(const driver::Launch& launch, const driver::TileLimits& limits) {
  constexpr std::uint64_t most_fused = 16;
  const auto& [threads, group, groups] = launch.geometry;
  const std::uint64_t count = std::uint64_t{groups[0]} * groups[1] * groups[2];
  TileFacts facts{.group_size = group, .most_bytes = limits.threadgroup_bytes};
  if (count < limits.fewest_groups || facts.threads() % simdgroup_width != 0 ||
      !launch_facts(launch.geometry, {}).whole_groups) {
    return std::nullopt;
  }
  facts.most_fused = std::bit_floor(std::clamp<std::uint64_t>(count / limits.busy_groups, 1, most_fused));
  for (std::size_t axis = 0; axis < facts.divisors.size(); ++axis)
    facts.divisors[axis] = std::gcd(groups[axis], facts.most_fused);
  for (const driver::Argument& argument : launch.arguments) {
    if (const auto* memory = std::get_if<driver::ThreadgroupArgument>(&argument))
      facts.parameter_bytes.push_back(memory->size);
  }
  return facts;
}

/// How many pipelines in a row had overlapping buffers in their first launch. A program that keeps all its
/// data in one buffer has that every time, and would otherwise compile each kernel twice.
std::atomic<unsigned> overlap_streak = 0;

/// Has one variant of the kernel for each set of facts that its launches have met.
class CompiledPipeline final : public PipelineState {
 public:
  explicit CompiledPipeline(const PipelineRecipe& recipe)
      : PipelineState(recipe),
        driver_(dynamic_cast<driver::CodeDevice&>(Access::state(device)->driver())),
        target_(driver_.target()),
        first_(variant_for(typical_facts(recipe.kernel)).kernel),
        signature_(without_hidden_parameters(first_.signature)) {}

  const Signature& signature() const override { return signature_; }
  std::uint32_t static_threadgroup_bytes() const override { return first_.static_threadgroup_bytes; }
  bool is_sanitized() const override { return false; }

  Code code_for(const LaunchState& launch) override {
    const Geometry& geometry = launch.for_driver().geometry;
    LaunchFacts facts = driver_.useful_facts(first_, geometry, launch_facts(geometry, launch.facts()));
    facts.forms = launch.forms();
    if (const auto limits = first_.can_grow_tiles ? driver_.tile_limits() : std::nullopt)
      facts.tiling = tile_facts(launch.for_driver(), *limits);
    if (facts.tiling) facts.small_buffers = launch.facts().small;
    const bool has_shape = target_.architecture == Architecture::wgsl;
    if (has_shape) facts.shape = pipeline_shape_of(first_, launch);
    const Variant* variant = latest_.load(std::memory_order_acquire);
    if (variant == nullptr) overlap_streak = launch.facts().distinct ? 0 : overlap_streak + 1;
    if (variant == nullptr || variant->facts != facts) latest_ = variant = &variant_for(facts);
    // A shape also depends on the arguments' values and allocations.
    return {.program = &variant->program,
            .static_threadgroup_bytes = variant->kernel.static_threadgroup_bytes,
            .is_reusable = !has_shape,
            .has_log = kernel_log::is_in(first_.signature),
            .fusion = facts.tiling ? std::optional(variant->kernel.fusion) : std::nullopt};
  }

 private:
  struct Variant {
    LaunchFacts facts;
    /// Without its code, which the program has.
    CompiledKernel kernel;
    std::shared_ptr<const driver::Program> program;
  };

  LaunchFacts typical_facts(const Signature& kernel) const {
    constexpr Geometry typical = {.threads = {1024, 1, 1}, .group_size = {256, 1, 1}, .groups = {4, 1, 1}};
    LaunchFacts likely = compiler::likely_facts(kernel);
    likely.distinct_buffers = overlap_streak < 2;
    LaunchFacts facts = driver_.useful_facts({.signature = kernel}, typical, likely);
    facts.forms = likely.forms;
    return facts;
  }

  const Variant* find(const LaunchFacts& facts) {
    const std::scoped_lock lock(variants_mutex_);
    const auto found = variants_.find(facts);
    return found == variants_.end() ? nullptr : &found->second;
  }

  [[gnu::noinline]] const Variant& variant_for(const LaunchFacts& facts) {
    if (const Variant* const variant = find(facts)) return *variant;
    const std::scoped_lock compiling(compile_mutex_);
    if (const Variant* const variant = find(facts)) return *variant;

    const HostSpan timed(Span::Kind::compile, account->kernel, account->device);
    Variant variant{.facts = facts,
                    .kernel = recipe.module->compile(recipe.kernel.name, recipe.constants, target_, facts)};
    if (!facts.tiling)
      check_static_threadgroup_bytes(variant.kernel.signature, variant.kernel.static_threadgroup_bytes);
    variant.program = driver_.load(variant.kernel, facts);
    std::string().swap(variant.kernel.code);
    const std::scoped_lock lock(variants_mutex_);
    return variants_.emplace(facts, std::move(variant)).first->second;
  }

  driver::CodeDevice& driver_;
  const Target target_;
  // Two, so that compiling one variant does not hold up launches of the others.
  Mutex compile_mutex_;
  Mutex variants_mutex_;
  std::map<LaunchFacts, Variant> variants_;
  /// Spares most launches the lock and the search.
  std::atomic<const Variant*> latest_ = nullptr;
  const CompiledKernel& first_;
  const Signature signature_;
};

}  // namespace

std::shared_ptr<PipelineState> make_compiled_pipeline(const PipelineRecipe& recipe) {
  return std::make_shared<CompiledPipeline>(recipe);
}

}  // namespace galvan::detail
