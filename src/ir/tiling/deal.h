#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/analysis/address_analysis.h"
#include "ir/tiling/budget.h"

namespace galvan::ir::tiling {

/// A tile's row is often shorter than a cache line, and goes on in the next iteration. A *deal* has
/// neighbouring lanes fill the same row of merged iterations, so that one request fetches the line. It swaps
/// some bits of the lane's number with the low bits of the iteration's.
class Deal {
 public:
  /// For the `stores` of one tile, whose operands are worked out from loads of buffers. Nothing if it gains
  /// nothing, or if a lane cannot work out another's values.
  static std::optional<Deal> find(llvm::ArrayRef<llvm::StoreInst*> stores, const llvm::Loop& loop,
                                  unsigned iterations, AddressAnalysis& addresses, const Budget& budget);

  /// The bytes of a row in one iteration.
  std::uint64_t row_bytes() const { return row_bytes_; }

  /// What a lane does in its `turn` of `iterations`.
  class Turn {
   public:
    /// What stays the same is worked out in front of `before`, and the rest by `body`, in a loop of one
    /// block.
    Turn(const Deal& deal, unsigned turn, llvm::Instruction& before, llvm::IRBuilder<>& body);

    /// Which of the merged iterations it fills.
    llvm::Value* iteration() const { return iteration_; }
    llvm::Value* value_of(llvm::Value* original);

   private:
    llvm::Value* create(llvm::Instruction& original);
    llvm::Value* create_induction(llvm::PHINode& phi);
    llvm::Value* sum_of(llvm::ArrayRef<LinearForm::Term> terms, llvm::Value* sum);

    const Deal& deal_;
    llvm::IRBuilder<> before_;
    llvm::IRBuilder<>& body_;
    std::uint32_t swapped_bits_ = 0;
    std::uint32_t lane_bits_ = 0;
    llvm::Value* iteration_;
    llvm::DenseMap<const llvm::Value*, llvm::Value*> values_;
  };

 private:
  Deal(const llvm::Loop& loop, unsigned iterations) : body_(loop.getHeader()), iterations_(iterations) {}

  bool add(llvm::Value& value, AddressAnalysis& addresses);
  /// What the inductions in it add in each iteration.
  std::uint64_t step_of(const LinearForm& address) const;

  llvm::BasicBlock* body_;
  unsigned iterations_;
  std::uint64_t row_bytes_ = 0;
  llvm::SmallVector<unsigned, 2> bits_;
  /// Those that must be worked out anew.
  llvm::SmallSetVector<llvm::Instruction*, 32> slice_;
  struct Induction {
    llvm::Value* start = nullptr;
    /// Of a pointer: the part of its start in which lanes agree, and the rest.
    LinearForm shared;
    llvm::SmallVector<LinearForm::Term, 4> own;
    std::int64_t step = 0;
  };
  llvm::DenseMap<const llvm::Value*, Induction> inductions_;
};

}  // namespace galvan::ir::tiling
