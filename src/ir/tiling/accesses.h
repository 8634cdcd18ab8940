#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

#include <cstdint>
#include <optional>

namespace galvan::ir::tiling {

/// A load, a store, or one side of a copy or a fill.
struct Access {
  llvm::Use* pointer = nullptr;
  bool writes = false;
  /// None if it is known only at run time.
  std::optional<std::uint64_t> bytes;

  bool is_in_buffer() const;
  bool may_be_in_buffer() const;
  bool is_private() const;
  /// Outside buffers, all that it may lead to are variables that are known.
  bool shows_its_variables() const;
  llvm::Instruction& instruction() const { return *llvm::cast<llvm::Instruction>(pointer->getUser()); }
};

/// A read comes before a write.
llvm::SmallVector<Access, 2> accesses_of(llvm::Instruction& instruction);

bool is_threadgroup_barrier(const llvm::Instruction& instruction);
bool is_barrier(const llvm::Instruction& instruction);
void create_barrier(llvm::Instruction& place);

}  // namespace galvan::ir::tiling
