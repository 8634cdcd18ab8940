#pragma once

#include <string>

#include "generated/tiled/draft.h"
#include "generated/tiled/tile_memory.h"

namespace galvan::test::tiled {

inline constexpr const char* barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);";

/// A tile that is filled from a buffer, step by step along the products' depth.
class Factor {
 public:
  struct Shape {
    Scalar type;
    /// Its rows as a left factor, or its columns as a right one.
    unsigned extent = 8;
    unsigned depth = 8;
    /// Which tile of the buffer a group takes: an expression of the group's position.
    std::string origin;
  };

  /// Writes what comes in front of the loop. If `is_overwritten`, other code uses its memory between steps.
  Factor(Draft& draft, TileMemory& memory, Shape shape, bool is_overwritten = false);

  /// May have barriers, and ends without one. `step` must be defined.
  void fill() const;
  /// For the loop's header, with a comma in front. May be empty.
  const std::string& advance() const { return advance_; }
  /// Defines `matrix` as the 8x8 elements from `start` along the extent and from `k` along the depth.
  void load(const std::string& matrix, const std::string& start, const std::string& k, bool is_right) const;

 private:
  void choose_layout(TileMemory& memory);
  void write_source();
  std::string place() const;
  std::string loaded_value() const;
  std::string changed(const std::string& value) const;
  void for_own_elements(const std::string& statement) const;

  Draft& draft_;
  Shape shape_;
  std::string name_;
  std::string tile_;
  /// Whether the depth runs down the columns, in the buffer and in the tile.
  bool is_source_transposed_ = false;
  bool is_tile_transposed_ = false;
  unsigned stride_ = 0;
  /// How many fill it, and whether each starts a loop at its own index.
  unsigned threads_ = 0;
  bool is_shared_out_ = false;
  /// A thread fills `passes_` runs of `run_` neighbours, which are `rows_per_pass_` apart.
  unsigned run_ = 1;
  unsigned passes_ = 1;
  unsigned rows_per_pass_ = 1;
  bool is_packed_ = false;
  std::string style_;
  std::string change_;
  /// The thread's first element in this step.
  std::string source_;
  std::string advance_;
};

}  // namespace galvan::test::tiled
