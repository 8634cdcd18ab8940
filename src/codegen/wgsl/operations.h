#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/kernel.h"

/// Lowered IR holds what only WGSL can say as operations: calls to a declaration that is named by a pattern,
/// such as `atomicAdd(&b0_sums[{0}], {1})`, whose numbers stand for the arguments.
namespace galvan::wgsl {

enum class Effect {
  /// The result follows from the arguments alone, and WGSL's uniformity analysis knows that.
  none,
  reads,
  /// Reads the thread's own memory.
  reads_own,
  writes,
};

llvm::Value* operation(llvm::IRBuilder<>& builder, std::string_view pattern, Effect effect,
                       llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments = {});

std::optional<std::string_view> pattern_of_operation(const llvm::Value& value);
std::optional<Effect> effect_of_operation(const llvm::Value& value);

/// The word at this offset of the launch's block, in WGSL and in the IR.
std::string block_word(std::uint32_t offset);
llvm::Value* read_block(llvm::IRBuilder<>& builder, std::uint32_t offset);

void replace(llvm::Instruction& instruction, llvm::Value* replacement);

/// A list that stays as it is while the function is rewritten.
std::vector<llvm::Instruction*> instructions_of(llvm::Function& function);

/// As `ir::refuse`, for what only this back end lacks.
[[noreturn]] void refuse_on_webgpu(const ir::Kernel& kernel, const llvm::Instruction& instruction,
                                   std::string_view feature);

}  // namespace galvan::wgsl
