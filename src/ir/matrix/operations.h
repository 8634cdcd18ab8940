#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <cstdint>
#include <optional>

#include "ir/matrix/layout.h"

/// Matrices as values, and the six operations on them.
///
/// In a thread's function, a matrix is a struct of the elements that the lane holds, whose name gives the
/// shape: `%matrix.16x8.half`. So `thread_elements()` is `extractvalue` and `insertvalue`, the *conversions*,
/// and a phi or a select of matrices is right however the lanes diverge. Only the product looks across lanes.
namespace galvan::ir::matrix {

/// A lane's elements of a matrix: two of each tile, with the tiles in rows.
using Elements = llvm::SmallVector<llvm::Value*, 8>;
/// Its elements of one tile.
using Fragment = std::array<llvm::Value*, fragment_size>;

struct Type {
  /// Multiples of `tile_side`.
  unsigned rows = tile_side;
  unsigned columns = tile_side;
  /// Float, half or bfloat.
  llvm::Type* element = nullptr;

  /// Nothing, if it is no matrix.
  static std::optional<Type> of(const llvm::Type& type);
  static std::optional<Type> of(const llvm::Value& value) { return of(*value.getType()); }
  llvm::StructType* in_ir() const;

  Type with_element(llvm::Type* other) const { return {rows, columns, other}; }
  Type tile() const { return {.element = element}; }

  std::int64_t element_bytes() const { return element->getScalarSizeInBits() / 8; }
  /// How many elements a lane holds.
  unsigned size() const { return rows * columns / simdgroup_width; }
  /// Where a lane's element lies, and which of its lane's elements lies at a position.
  Position position(unsigned lane, unsigned index) const;
  unsigned index_at(Position at) const;

  bool operator==(const Type&) const = default;
};

/// The matrix of which each lane gives these elements.
llvm::Value* from_elements(llvm::IRBuilderBase& builder, Type type, llvm::ArrayRef<llvm::Value*> elements);
/// The elements that were inserted into a matrix, or a constant's. Any other is null.
Elements inserted_elements(llvm::Value& matrix);
/// Takes each element out of a matrix.
Elements extract_elements(llvm::IRBuilderBase& builder, llvm::Value& matrix);

/// One element of a matrix.
struct Element {
  llvm::Value* matrix = nullptr;
  unsigned index = 0;
};
/// What `value` extracts, if it does.
std::optional<Element> as_element(llvm::Value& value);
/// The first element of the tile that is in `fragment`, if it is a whole tile of a matrix.
std::optional<Element> as_tile(Fragment fragment);

/// Of a product: `rows` x `depth` times `depth` x `columns`. All are multiples of `tile_side`.
struct Shape {
  unsigned rows = tile_side;
  unsigned columns = tile_side;
  unsigned depth = tile_side;

  bool operator==(const Shape&) const = default;
};

/// `a * b + c`, which is the primitive `matrix_product`. `c` and the result hold floats. Each element is its
/// `c` followed by fused multiply-adds in rising k, so products can be merged and split with no change to a
/// bit. Matrix hardware may round its sums differently, and is used only where a factor has 16 bits or TF32
/// is allowed. All 32 lanes must be active.
class Product : public llvm::CallInst {
 public:
  static Product* create(llvm::IRBuilderBase& builder, llvm::Value* a, llvm::Value* b, llvm::Value* c,
                         bool allows_tf32);
  static bool classof(const llvm::Value* value);

  llvm::Value* a() const { return getArgOperand(0); }
  llvm::Value* b() const { return getArgOperand(1); }
  llvm::Value* c() const { return getArgOperand(2); }
  /// The elements of `a` and `b` may be rounded to 11 significant bits.
  bool allows_tf32() const;
  Shape shape() const;
};

/// Each of a lane's elements is its `scalar`.
class Fill : public llvm::CallInst {
 public:
  static Fill* create(llvm::IRBuilderBase& builder, Type type, llvm::Value* scalar);
  static bool classof(const llvm::Value* value);

  llvm::Value* scalar() const { return getArgOperand(0); }
};

/// Widens or rounds each element to another type.
class Cast : public llvm::CallInst {
 public:
  static Cast* create(llvm::IRBuilderBase& builder, llvm::Value* source, llvm::Type* element);
  static bool classof(const llvm::Value* value);

  llvm::Value* source() const { return getArgOperand(0); }
};

/// Multiplies floats element by element, with the same factors for each tile of a row of tiles.
class Scale : public llvm::CallInst {
 public:
  /// `factors` has the rows of `source`, and the columns of one tile.
  static Scale* create(llvm::IRBuilderBase& builder, llvm::Value* source, llvm::Value* factors);
  static bool classof(const llvm::Value* value);

  llvm::Value* source() const { return getArgOperand(0); }
  llvm::Value* factors() const { return getArgOperand(1); }
  /// Which of a lane's factors goes with its element of this index.
  static unsigned factor_of(Type type, unsigned index) {
    return (index / (type.columns / tile_side * fragment_size) * fragment_size) + (index % fragment_size);
  }
};

/// How a matrix lies in memory, in bytes. None is negative.
struct Strides {
  /// From one row of a tile to the next, and from one column to the next.
  std::int64_t row = 0;
  std::int64_t column = 0;
  /// From a tile to the one below it, and to the one on its right.
  std::int64_t tile_row = 0;
  std::int64_t tile_column = 0;

  std::int64_t offset(Position at) const {
    return (at.row / tile_side * tile_row) + (at.row % tile_side * row) +
           (at.column / tile_side * tile_column) + (at.column % tile_side * column);
  }
  /// The bytes from a matrix's start to its end.
  std::int64_t span(Type type) const {
    return offset({type.rows - 1, type.columns - 1}) + type.element_bytes();
  }

  bool operator==(const Strides&) const = default;
};

/// Where a matrix is in memory.
struct Location {
  /// To this lane's first element. Lane 0 holds the matrix's.
  llvm::Value* pointer = nullptr;
  Strides strides;
  /// Of the matrix's first element.
  llvm::Align alignment;
};

/// A load or a store. Each active lane touches its own elements, as plain accesses would. What the operation
/// adds is that, where all lanes are active, their pointers lie as one matrix with these strides puts them.
class Access : public llvm::CallInst {
 public:
  static bool classof(const llvm::Value* value);

  Location location() const;
  Type type() const;
};

class Load : public Access {
 public:
  static Load* create(llvm::IRBuilderBase& builder, Type type, const Location& from);
  static bool classof(const llvm::Value* value);
};

/// No two elements have the same address.
class Store : public Access {
 public:
  static Store* create(llvm::IRBuilderBase& builder, llvm::Value* matrix, const Location& to);
  static bool classof(const llvm::Value* value);

  llvm::Value* matrix() const { return getArgOperand(arg_size() - 1); }
};

}  // namespace galvan::ir::matrix
