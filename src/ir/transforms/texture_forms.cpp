#include "ir/transforms/texture_forms.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <map>

#include "abi/textures.h"
#include "ir/kernel.h"

namespace galvan::ir {
namespace {

struct TableLoad {
  llvm::LoadInst* load;
  /// Of the texture or sampler whose entry it reads.
  unsigned position;
  /// In that entry, whose first word is the form.
  std::int64_t offset;
};

std::vector<TableLoad> table_loads(const Kernel& kernel) {
  const std::vector<Parameter>& parameters = kernel.signature.parameters;
  const auto table = std::ranges::find_if(parameters, textures::is_table);
  if (table == parameters.end()) return {};

  std::map<std::int64_t, unsigned> entries;
  std::int64_t start = 0;
  for (const auto& [position, parameter] : llvm::enumerate(parameters)) {
    if (parameter.kind != ParameterKind::memory) entries[start] = position;
    start += textures::entry_bytes(parameter);
  }
  std::vector<TableLoad> loads;
  for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (!load) continue;
    std::int64_t offset = 0;
    const llvm::Value* root =
        llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
    if (root != kernel.entry->getArg(table - parameters.begin())) continue;
    const auto entry = std::prev(entries.upper_bound(offset));
    loads.push_back({load, entry->second, offset - entry->first});
  }
  return loads;
}

}  // namespace

void specialize_textures(Kernel& kernel, std::span<const std::uint32_t> forms) {
  const std::vector<Parameter>& parameters = kernel.signature.parameters;
  for (const auto& [load, position, offset] : table_loads(kernel)) {
    const Parameter& parameter = parameters[position];
    // Function constants can leave two with one index switched on.
    const auto has_index = [&](const Parameter& other) {
      return other.kind == parameter.kind && other.index == parameter.index;
    };
    const std::size_t index = textures::form_index(parameter);
    if (offset != 0 || index >= forms.size() || std::ranges::count_if(parameters, has_index) != 1) continue;
    load->replaceAllUsesWith(llvm::ConstantInt::get(load->getType(), forms[index]));
    load->eraseFromParent();
  }
}

void attribute_table_loads(Kernel& kernel) {
  for (const auto& [load, position, offset] : table_loads(kernel)) {
    llvm::IRBuilder<> builder(load);
    load->setOperand(0, builder.CreatePtrAdd(kernel.entry->getArg(position), builder.getInt64(offset)));
  }
}

}  // namespace galvan::ir
