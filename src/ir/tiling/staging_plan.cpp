#include "ir/tiling/staging_plan.h"

#include <map>
#include <set>

namespace galvan::ir::tiling {
namespace {

using matrix::tile_side;
using Block = std::array<Place, std::size_t{tile_side} * tile_side>;
using Slots = std::map<Place, std::int64_t>;

/// One simdgroup's tile, by rows or by columns: whichever are nearer to lines of memory.
Block block_of(const TilePlaces& tile, std::size_t first_thread) {
  Block by_rows;
  Block by_columns;
  for (unsigned lane = 0; lane < simdgroup_width; ++lane) {
    for (unsigned element = 0; element < matrix::fragment_size; ++element) {
      const auto [row, column] = matrix::apple_layout.position(lane, element);
      by_rows[(row * tile_side) + column] = by_columns[(column * tile_side) + row] =
          tile[first_thread + lane][element];
    }
  }
  return std::min(by_rows, by_columns);
}

/// None if an element is in two blocks, or twice in one.
std::optional<Slots> slots_for(llvm::ArrayRef<TilePlaces> tiles, std::int64_t element_bytes) {
  std::set<Block> blocks;
  for (const TilePlaces& tile : tiles) {
    for (std::size_t first = 0; first < tile.size(); first += simdgroup_width)
      blocks.insert(block_of(tile, first));
  }
  Slots slots;
  for (const Block& block : blocks) {
    for (const Place& place : block) {
      if (!slots.try_emplace(place, std::ssize(slots) * element_bytes).second) return std::nullopt;
    }
  }
  return slots;
}

}  // namespace

std::optional<StagingPlan> StagingPlan::of(llvm::ArrayRef<TilePlaces> tiles, std::int64_t element_bytes) {
  const auto slots = slots_for(tiles, element_bytes);
  const std::size_t threads = tiles.front().size();
  const std::size_t length = piece_bytes / element_bytes;
  if (!slots || slots->size() % (threads * length) != 0) return std::nullopt;

  bool is_regular = true;
  const auto sum_of = [&](auto number_of) {
    const auto sum = BitSum::of(llvm::to_vector(llvm::map_range(llvm::seq(threads), number_of)));
    is_regular &= sum.has_value();
    return sum.value_or(BitSum{});
  };
  StagingPlan plan{.size = std::ssize(*slots) * element_bytes};
  const std::vector<std::pair<Place, std::int64_t>> elements(slots->begin(), slots->end());
  for (const auto& [index, element] : llvm::enumerate(elements)) {
    const Place& start = elements[index / length * length].first;
    is_regular &=
        element.first ==
        Place{start.rows, start.bytes + (static_cast<std::int64_t>(index % length) * element_bytes)};
  }
  for (std::size_t first = 0; first < elements.size(); first += threads * length) {
    const auto piece = [&](std::size_t thread) { return &elements[first + (thread * length)]; };
    Copy& copy =
        plan.copies.emplace_back(sum_of([&](std::size_t thread) { return piece(thread)->first.rows; }),
                                 sum_of([&](std::size_t thread) { return piece(thread)->first.bytes; }));
    for (std::size_t element = 0; element < length; ++element)
      copy.slots.push_back(sum_of([&](std::size_t thread) { return piece(thread)[element].second; }));
  }
  for (const TilePlaces& tile : tiles) {
    for (auto [element, sum] : llvm::enumerate(plan.slots.emplace_back()))
      sum = sum_of([&](std::size_t thread) { return slots->at(tile[thread][element]); });
  }
  return is_regular ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace galvan::ir::tiling
