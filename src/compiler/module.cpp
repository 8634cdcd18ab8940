#include "compiler/module.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codegen/amdgpu/link.h"
#include "compiler/cache/cache.h"
#include "compiler/inline_includes.h"
#include "compiler/target.h"
#include "ir/passes.h"
#include "ir/transforms/log_parameter.h"
#include "ir/transforms/texture_forms.h"
#include "ir/transforms/threadgroup_memory.h"
#include "support/contained/run.h"
#include "support/log.h"
#include "support/names.h"

namespace galvan::compiler {
namespace {

/// Hands `kernel` to `back_end`, on a thread where a failure of LLVM's becomes an error.
template <typename BackEnd>
auto run_contained(ir::Kernel kernel, BackEnd back_end) {
  std::optional<decltype(back_end(std::move(kernel)))> result;
  contained::run(contained::Stage::back_end, SourceLocation(kernel.signature.location),
                 [&] { result = back_end(std::move(kernel)); });
  return std::move(*result);
}

/// A template's warnings come when it is instantiated, which a cached kernel never is.
struct CachedKernel {
  CompiledKernel compiled;
  /// For each file of the kernel's scope.
  std::vector<std::vector<Diagnostic>> warnings;
};

ir::Kernel lower(const Scope& scope, const std::string& kernel, const ConstantValues& constants,
                 frontend::MissingConstants missing = frontend::MissingConstants::reject,
                 frontend::TranslationUnit& (Unit::*parsed)() = &Unit::parsed) {
  return (*scope.units.front().*parsed)().lower(kernel, constants, missing, [&](const std::string& symbol) {
    Unit* const unit = scope.definer_of(symbol);
    return unit ? &(unit->*parsed)() : nullptr;
  });
}

CompiledKernel generate(ir::Kernel kernel, const Target& target, const LaunchFacts& facts,
                        CodeFormat format) {
  // A WebGPU kernel may have no binding to spare.
  if (target.architecture != Architecture::wgsl) ir::add_log_parameter(kernel);
  return back_end_for(target).generate(std::move(kernel), target, facts, format);
}

/// Nothing if two of the files differ in what they have at that place, as two with one name may.
std::string source_line(const Units& units, const SourceLocation& at) {
  std::set<std::string> lines;
  for (const auto& unit : units) lines.insert(unit->parsed().source_line(at));
  lines.erase("");
  return lines.size() == 1 ? *lines.begin() : "";
}

std::string print(const ir::Kernel& kernel) {
  std::string text;
  llvm::raw_string_ostream(text) << *kernel.module;
  return text;
}

}  // namespace

std::optional<Diagnostic> excess_threadgroup_memory(const Signature& kernel, std::uint32_t bytes) {
  if (bytes <= max_threadgroup_bytes) return std::nullopt;
  return Diagnostic{.location = kernel.location,
                    .message = fmt::format("kernel '{}' has {} bytes of threadgroup memory; the limit is {}",
                                           kernel.name, bytes, max_threadgroup_bytes)};
}

Module::Module(Units units, std::string name)
    : units_(std::move(units)),
      name_(std::move(name)),
      scopes_(link(units_)),
      function_constants_(function_constants_of(units_)) {
  if (units_.size() == 1) return;
  for (const auto& unit : units_) llvm::append_range(kernels_, unit->interface().kernels);
}

const std::vector<Signature>& Module::kernels() const {
  return units_.size() == 1 ? units_.front()->interface().kernels : kernels_;
}

const Signature& Module::kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels(), name, &Signature::name);
  if (found != kernels().end()) return *found;
  for (const auto& unit : units_) {
    const auto& others = unit->interface().other_stages;
    if (const auto other = others.find(std::string(name)); other != others.end())
      throw Error(ErrorKind::unsupported, std::vector{other->second});
  }
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} has no kernel '{}'; {}", name_, name, suggest(name, names_of(kernels()))));
}

const Scope& Module::scope_of(std::string_view name) const {
  std::size_t index = &kernel(name) - kernels().data();
  std::size_t unit = 0;
  while (index >= units_[unit]->interface().kernels.size())
    index -= units_[unit++]->interface().kernels.size();
  return scopes_[unit];
}

const std::vector<FunctionConstant>& Module::function_constants(std::string_view kernel) const {
  return scope_of(kernel).function_constants;
}

void Module::check() {
  for (const Scope& scope : scopes_) {
    Unit& unit = *scope.units.front();
    for (const std::string& kernel : unit.parsed().check()) check_threadgroup_memory(kernel, {});
    if (scope.units.size() == 1) continue;
    for (const Signature& kernel : unit.interface().kernels)
      lower(scope, kernel.name, {}, frontend::MissingConstants::leave_unknown);
  }
}

// Variables that no path uses take no memory, so it is the generated code that counts.
void Module::check_threadgroup_memory(const std::string& kernel, const ConstantValues& constants) {
  std::optional<Diagnostic> excess;
  try {
    const CompiledKernel compiled = compile(kernel, constants, Target{}, {});
    excess = excess_threadgroup_memory(compiled.signature, compiled.static_threadgroup_bytes);
  } catch (const Error&) {
    // Such as for a function constant with no value, on which the size may depend.
    return;
  }
  if (excess) scope_of(kernel).units.front()->add_leniency(*excess);
}

void Module::require_definitions() {
  for (const Scope& scope : scopes_) {
    if (!scope.may_lack_definitions) continue;
    for (const Signature& kernel : scope.units.front()->interface().kernels) {
      try {
        lower(scope, kernel.name, {}, frontend::MissingConstants::leave_unknown);
      } catch (const Error& error) {
        // As in one file, that leaves the other kernels working.
        if (error.kind() != ErrorKind::unsupported) throw;
      }
    }
  }
}

CompiledKernel Module::compile(const std::string& kernel, const ConstantValues& constants,
                               const Target& target, const LaunchFacts& facts) {
  const std::string host = target.processor.empty() ? cache::host_id() : "";
  const Scope& scope = scope_of(kernel);
  const std::string key = cache::key_of(scope.key, kernel, constants, target, host, facts);
  if (std::optional<CachedKernel> cached = cache::get<CachedKernel>(key)) {
    for (const auto [unit, warnings] : llvm::zip(scope.units, cached->warnings)) unit->add_warnings(warnings);
    return std::move(cached->compiled);
  }

  log(LogLevel::debug, "compiling " + kernel);
  CompiledKernel compiled = run_contained(lower(scope, kernel, constants), [&](ir::Kernel lowered) {
    return generate(std::move(lowered), target, facts, CodeFormat::loadable);
  });
  if (target.architecture == Architecture::amdgpu) {
    compiled.code = amdgpu::link_code_object(compiled.code, compiled.signature.location);
  }
  CachedKernel entry{std::move(compiled)};
  for (const auto& unit : scope.units) entry.warnings.push_back(unit->warnings());
  cache::put(key, entry);
  return std::move(entry.compiled);
}

std::vector<std::uint32_t> Module::used_parameters(const std::string& kernel,
                                                   const ConstantValues& constants) {
  using Positions = std::vector<std::uint32_t>;
  const Scope& scope = scope_of(kernel);
  const std::string key = cache::key_of(scope.key, kernel, constants, std::string("used parameters"));
  if (std::optional<Positions> cached = cache::get<Positions>(key)) return *cached;
  const Positions used = run_contained(lower(scope, kernel, constants), [](ir::Kernel lowered) {
    ir::attribute_table_loads(lowered);
    ir::add_log_parameter(lowered);
    const ir::BackEnd& back_end = back_end_for({});
    const auto compilation = back_end.start({back_end, std::move(lowered), {}, {}, CodeFormat::loadable});
    for (const ir::Step& step : ir::preparation()) compilation->run(step);
    Positions positions;
    for (const llvm::Argument& parameter : compilation->entry().args())
      if (!parameter.use_empty()) positions.push_back(parameter.getArgNo());
    return positions;
  });
  cache::put(key, used);
  return used;
}

KernelSource Module::source_of(const std::string& kernel, const ConstantValues& constants) {
  const Scope& scope = scope_of(kernel);
  if (scope.first_import) {
    const Diagnostic refusal{
        .location = scope.first_import->location,
        .message =
            fmt::format("'{}' is defined in another file, which is not supported on Metal: Apple's compiler "
                        "gets one file at a time. Include the definition instead",
                        scope.first_import->spelling)};
    throw Error(ErrorKind::unsupported, std::vector{refusal});
  }
  const Unit& unit = *scope.units.front();
  KernelSource source{.text = inline_includes(unit.source(), unit.options()),
                      .options = unit.options(),
                      .library_key = unit.key(),
                      .signature = lower(scope, kernel, constants).signature};
  for (const FunctionConstant& constant : unit.interface().function_constants) {
    const auto value = constants.find(constant.name);
    if (value != constants.end()) source.constants.emplace_back(constant, value->second);
  }
  return source;
}

std::string Module::emit(const Signature& kernel, const ConstantValues& constants,
                         std::string_view target_name) {
  const std::optional<Target> target = parse_target(target_name);
  constexpr auto missing = frontend::MissingConstants::leave_unknown;
  const Scope& scope = scope_of(kernel.name);
  ir::Kernel whole = lower(scope, kernel.name, constants, missing);
  if (ir::lay_out_threadgroup_variables(*whole.module).size > max_threadgroup_bytes)
    check_threadgroup_memory(kernel.name, constants);
  return run_contained(std::move(whole), [&](ir::Kernel lowered) {
    if (!target) return print(lowered);
    return generate(std::move(lowered), *target, likely_facts(kernel), CodeFormat::text).code;
  });
}

std::unique_ptr<sanitizer::Executor> Module::sanitize(const std::string& kernel,
                                                      const ConstantValues& constants,
                                                      const SanitizerOptions& options) {
  const Scope& scope = scope_of(kernel);
  const auto lines = [units = scope.units](const SourceLocation& at) { return source_line(units, at); };
  constexpr auto missing = frontend::MissingConstants::reject;
  return run_contained(lower(scope, kernel, constants, missing, &Unit::parsed_with_asserts),
                       [&](ir::Kernel lowered) {
                         ir::add_log_parameter(lowered);
                         return std::make_unique<sanitizer::Executor>(std::move(lowered), options, lines);
                       });
}

}  // namespace galvan::compiler
