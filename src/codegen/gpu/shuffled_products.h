#pragma once

#include <array>
#include <map>
#include <tuple>

#include "codegen/gpu/hardware.h"

namespace galvan::gpu {

/// A lane's two elements of an 8x8 matrix.
using Fragment = std::array<llvm::Value*, 2>;
/// A whole row or column.
using Line = std::array<llvm::Value*, 8>;

/// Builds 8x8 products from shuffles and fused multiply-adds. Products with an operand in common share its
/// shuffles, so the builder must move forward through one block.
class ShuffledProducts {
 public:
  ShuffledProducts(llvm::IRBuilder<>& builder, const Hardware& hardware)
      : builder_(builder), hardware_(hardware) {}

  /// `a * b + c`.
  Fragment multiply(const Fragment& a, const Fragment& b, const Fragment& c);

  /// Its parts: the lane's row of `a`, the column of `b` for one of its elements, and that element.
  Line row_of(const Fragment& a);
  Line column_of(const Fragment& b, unsigned element);
  llvm::Value* multiply(const Line& row, const Line& column, llvm::Value* sum);

  /// The lane's two elements of the transpose.
  Fragment transposed(const Fragment& matrix);

 private:
  llvm::Value* fetch(llvm::Value* value, unsigned kept_bits, unsigned other_bits);

  llvm::IRBuilder<>& builder_;
  const Hardware& hardware_;
  std::map<std::tuple<llvm::Value*, unsigned, unsigned>, llvm::Value*> shuffles_;
  std::map<Fragment, Fragment> transposes_;
};

}  // namespace galvan::gpu
