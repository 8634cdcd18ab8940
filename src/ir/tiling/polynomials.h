#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "ir/analysis/address/linear_form.h"
#include "ir/tiling/group_flow.h"
#include "ir/tiling/thread_values.h"

namespace galvan::ir::tiling {

/// The low 32 bits of an integer, or of a pointer's offset, as products of values that all threads of a group
/// share, each with a factor for each thread.
struct Polynomial {
  /// Indices into `Polynomials::atoms`, in order. The empty one is 1.
  using Product = std::vector<unsigned>;
  using Factors = std::vector<std::uint32_t>;

  /// Of a pointer.
  llvm::Value* root = nullptr;
  /// None has only zeros.
  std::map<Product, Factors> terms;
};

/// For the values of a loop of one block.
class Polynomials {
 public:
  Polynomials(const llvm::Loop& loop, const GroupFlow& flow, ThreadValues& values, unsigned threads)
      : loop_(loop),
        flow_(flow),
        values_(values),
        threads_(threads),
        forms_(loop.getHeader()->getDataLayout()) {}

  std::optional<Polynomial> of(llvm::Value& value);

  /// All are at hand as an iteration starts. The first is null, and stands for the iteration's number. One
  /// that is narrower than 32 bits counts as sign-extended.
  llvm::SmallVector<llvm::Value*> atoms{nullptr};

 private:
  std::optional<Polynomial> of(const LinearForm& form);
  std::optional<Polynomial> of_term(llvm::Value& value);
  std::optional<Polynomial> of_induction(llvm::PHINode& phi);
  Polynomial constant(std::uint32_t number) const;

  const llvm::Loop& loop_;
  const GroupFlow& flow_;
  ThreadValues& values_;
  unsigned threads_;
  LinearForms forms_;
  std::map<const llvm::Value*, std::optional<Polynomial>> terms_;
};

}  // namespace galvan::ir::tiling
