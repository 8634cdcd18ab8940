#include "ir/compilation.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <chrono>
#include <cstdio>

#include "abi/symbol.h"
#include "ir/machine.h"
#include "ir/notes.h"
#include "ir/pass.h"
#include "support/environment.h"
#include "support/log.h"

namespace galvan::ir {
namespace {

bool is_dumped(llvm::StringRef step) {
  static const std::string names = environment_variable("GALVAN_DUMP_IR").value_or("");
  return names == "all" || llvm::is_contained(llvm::split(names, ','), step);
}

using Clock = std::chrono::steady_clock;

void log_step(std::string_view step, Clock::time_point start, const llvm::Module& module) {
  if (!is_logged(LogLevel::debug)) return;
  const std::chrono::duration<double, std::milli> time = Clock::now() - start;
  log(LogLevel::debug,
      fmt::format("{}: {:.1f} ms, {} instructions", step, time.count(), module.getInstructionCount()));
}

}  // namespace

Compilation::Compilation(Input input)
    : back_end(input.back_end),
      kernel(std::move(input.kernel)),
      target(std::move(input.target)),
      facts(std::move(input.facts)),
      format(input.format),
      compiled{.signature = kernel.signature} {}

Compilation::~Compilation() = default;

llvm::SmallVector<llvm::Function*> Compilation::functions() const {
  llvm::SmallVector<llvm::Function*> all = {kernel.entry};
  for (llvm::Value* piece : pieces) {
    if (piece) all.push_back(llvm::cast<llvm::Function>(piece));
  }
  return all;
}

void Compilation::run(const Step& step) {
  if (llvm::is_contained(skipped, step.name) || (step.is_wanted && !step.is_wanted(*this))) return;
  const Clock::time_point start = Clock::now();
  if (const Pass* pass = back_end.find(step.name)) {
    if (verifies) check_needs(pass->name, pass->needs, *this);
    pass->action(*this);
  } else if (llvm_passes().runs_on_functions(step.name)) {
    for (llvm::Function* function : functions()) llvm_passes().run(*function, step.name);
  } else {
    llvm_passes().run(module(), step.name);
  }
  log_step(step.name, start, module());
  if (is_dumped(step.name)) fmt::print(stderr, "; After {}\n{}\n", step.name, print());
  if (verifies) verify(module(), step.name);
}

void Compilation::emit() {
  // Only now, since passes find their own functions and variables by name.
  const std::string symbol = symbol_for(kernel.signature.name);
  entry().setName("");
  if (llvm::GlobalValue* clash = module().getNamedValue(symbol)) clash->setName(symbol + "_");
  // LLVM numbers the pieces.
  for (llvm::Function* function : functions()) function->setName(symbol);
  const Clock::time_point start = Clock::now();
  back_end.emit(*this);
  log_step("emit", start, module());
}

PassRunner& Compilation::llvm_passes() {
  if (!llvm_passes_) llvm_passes_ = std::make_unique<PassRunner>(is_retargeted_ ? machine.get() : nullptr);
  return *llvm_passes_;
}

void Compilation::retarget() {
  ir::retarget(module(), *machine);
  is_retargeted_ = true;
  llvm_passes_.reset();
}

void Compilation::carry(Notes& notes) {
  notes("lanes_in_one_row", facts.lanes_in_one_row);
  notes("whole_groups", facts.whole_groups);
  notes("full_simdgroups", facts.full_simdgroups);
  notes("aligned_buffers", facts.aligned_buffers);
  notes("distinct_buffers", facts.distinct_buffers);
  notes("small_buffers", facts.small_buffers);
  notes("inline_arguments", facts.inline_arguments);
  notes("narrow_row", facts.narrow_row);
  notes("forms", facts.forms);
  notes("tiling", facts.tiling);
  notes("fusion", compiled.fusion);
  notes("can_grow_tiles", compiled.can_grow_tiles);
  notes("retargeted", is_retargeted_);
  notes("pieces", pieces);
  notes("static_threadgroup_bytes", compiled.static_threadgroup_bytes);
  notes("observes_simdgroups", compiled.observes_simdgroups);
  notes("write_sites", compiled.write_sites);
}

std::string Compilation::print() {
  Notes notes;
  notes.add("target", target);
  notes.add("entry", kernel.entry);
  notes.add("signature", kernel.signature);
  carry(notes);
  std::string text = notes.print();
  llvm::raw_string_ostream stream(text);
  // Passes go by the order of a value's uses, so a run that goes on from this text needs that too.
  module().print(stream, nullptr, /*ShouldPreserveUseListOrder=*/true);
  return text;
}

}  // namespace galvan::ir
