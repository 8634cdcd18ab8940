#include "galvan/pipeline.h"

#include "compiler/constants.h"
#include "runtime/access.h"
#include "runtime/device/device_state.h"
#include "runtime/pipeline/pipeline_state.h"
#include "support/environment.h"

namespace galvan {
namespace {

std::shared_ptr<detail::PipelineState> make_pipeline(const Device& device, const Library& library,
                                                     std::string_view kernel,
                                                     const PipelineOptions& options) {
  const detail::PipelineRecipe recipe{
      device, detail::Access::state(library), library.kernel(kernel),
      compiler::encode_constants(options.constants, library.function_constants(),
                                 library.function_constants(kernel))};
  if (options.sanitize || environment_flag("GALVAN_SANITIZE")) {
    return detail::make_sanitized_pipeline(recipe, options.sanitizer);
  }
  if (auto* const driver = dynamic_cast<driver::SourceDevice*>(&detail::Access::state(device)->driver())) {
    return detail::make_source_pipeline(recipe, *driver);
  }
  return detail::make_compiled_pipeline(recipe);
}

}  // namespace

detail::PipelineState::PipelineState(const PipelineRecipe& recipe)
    : device(recipe.device),
      account(std::make_shared<KernelAccount>(device.id(), recipe.kernel.name)),
      recipe(recipe) {}

bool detail::PipelineState::uses(std::size_t position) {
  const std::scoped_lock lock(used_mutex_);
  if (!used_) used_ = recipe.module->used_parameters(recipe.kernel.name, recipe.constants);
  return std::ranges::binary_search(*used_, position);
}

void detail::check_static_threadgroup_bytes(const Signature& kernel, std::uint32_t bytes) {
  if (const std::optional<Diagnostic> excess = compiler::excess_threadgroup_memory(kernel, bytes))
    throw Error(ErrorKind::compile, std::vector{*excess});
}

Pipeline::Pipeline(const Device& device, const Library& library, std::string_view kernel,
                   const PipelineOptions& options)
    : Handle(make_pipeline(device, library, kernel, options)) {
  state().warnings = library.warnings();
}

Device Pipeline::device() const {
  return state().device;
}

const Signature& Pipeline::signature() const {
  return state().signature();
}

bool Pipeline::uses(std::size_t position) const {
  return state().uses(position);
}

const std::vector<Diagnostic>& Pipeline::warnings() const {
  return state().warnings;
}

std::uint32_t Pipeline::max_threads_per_threadgroup() const {
  return detail::max_threads_of(signature());
}

std::uint32_t Pipeline::static_threadgroup_memory_bytes() const {
  return state().static_threadgroup_bytes();
}

bool Pipeline::is_sanitized() const {
  return state().is_sanitized();
}

}  // namespace galvan
