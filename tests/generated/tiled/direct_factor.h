#pragma once

#include <string>

#include "generated/tiled/draft.h"

namespace galvan::test::tiled {

/// A factor that each simdgroup takes straight from a buffer, step by step along the products' depth.
class DirectFactor {
 public:
  struct Shape {
    Scalar type;
    /// The group's rows of a left factor, or its columns of a right one.
    unsigned extent = 8;
    unsigned depth = 8;
    /// Expressions for the group's tile of the buffer, and for the simdgroup's first line in that.
    std::string origin;
    std::string first;
  };

  /// Writes what comes in front of the loop, whose counter must be `step`.
  DirectFactor(Draft& draft, Shape shape);

  /// For the loop's header, with a comma in front. May be empty.
  const std::string& advance() const { return advance_; }
  /// Defines `matrix` as the 8x8 elements from `start` along the extent and from `k` along the depth.
  void load(const std::string& matrix, const std::string& start, const std::string& k, bool is_right) const;
  /// Fills `squares` squares of 16x16 in a cooperative tensor, which lie side by side along the extent.
  void fill(const std::string& tensor, unsigned squares, const std::string& k) const;
  /// Whether the depth runs down the buffer's columns.
  bool is_transposed() const { return is_transposed_; }

 private:
  /// Gives how many elements it may go either way.
  unsigned write_walk(const std::string& start, unsigned pitch);
  std::string pointer(const std::string& start, const std::string& k) const;
  std::string shuffled(const std::string& value, const std::string& lane) const;
  std::string element(bool is_flipped) const;

  Draft& draft_;
  Shape shape_;
  std::string name_;
  std::string pitch_;
  std::string integer_;
  bool is_transposed_ = false;
  std::string style_;
  /// Some bits of a lane's number.
  unsigned mask_ = 0;
  /// The simdgroup's first element in this step.
  std::string source_;
  std::string advance_;
};

}  // namespace galvan::test::tiled
