#pragma once

#include <string>

#include "generated/tiled/draft.h"

namespace galvan::test::tiled {

/// Finds room for tiles: in variables or in parameters, and each in its own or all in one.
class TileMemory {
 public:
  explicit TileMemory(Draft& draft);

  /// Declares a pointer to so many elements, and gives its name.
  std::string allocate(const Scalar& type, unsigned count);
  /// Later tiles may lie where those since `mark` do. A barrier must part their uses.
  void release(unsigned mark) { used_ = mark; }
  unsigned mark() const { return used_; }
  /// Declares the memory that the tiles share.
  void finish();

 private:
  void declare(const std::string& name, const Scalar& type, unsigned count);

  Draft& draft_;
  bool is_pooled_;
  unsigned used_ = 0;
  unsigned most_used_ = 0;
};

}  // namespace galvan::test::tiled
