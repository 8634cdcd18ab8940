#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ir/matrix/operations.h"

namespace galvan::ir::matrix {

/// The largest shape that a back end wants for products with the types of this one.
using ShapeLimit = llvm::function_ref<Shape(const Product&)>;

/// What merely carries a result to its next use, and can wait for it.
inline bool is_carrier(const llvm::Value& value) {
  return llvm::isa<llvm::ExtractValueInst, llvm::InsertValueInst, llvm::FPTruncInst, llvm::FPExtInst>(value);
}

/// Merges the 8x8x8 products of each block into larger ones: first those that add to one accumulator, then
/// those that share their left factor, and then those that share their right one. A merged product stands
/// where the last of its steps did, so no step's result may be needed before that. Loops should have been
/// unrolled. It leaves the conversions unfolded.
void merge_products(llvm::Function& function, ShapeLimit limit);

}  // namespace galvan::ir::matrix
