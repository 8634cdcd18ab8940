#include "generated/tiled/positions.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace galvan::test::tiled {
namespace {

void choose_group(Draft& draft) {
  Random& random = draft.random;
  draft.simdgroups_down = random.pick({1, 1, 2});
  draft.simdgroups_across = random.pick({1, 1, 2});
  if (draft.has("three-simdgroups", 8)) {
    draft.simdgroups_down = 3;
    draft.simdgroups_across = 1;
  }
  draft.down = random.pick({1, 1, 2});
  draft.across = random.pick({1, 1, 2});
  const unsigned threads = draft.threads();
  const std::string shape = draft.choose({"", "", "", "simdgroup-rows", "short-rows", "short-rows-3d"});
  draft.group_size = {threads, 1, 1};
  if (shape == "simdgroup-rows") draft.group_size = {32, draft.simdgroups_across, draft.simdgroups_down};
  if (shape == "short-rows") {
    const unsigned width = random.pick({1, 4, 8, 16});
    draft.group_size = {width, threads / width, 1};
  }
  if (shape == "short-rows-3d") draft.group_size = {8, 2, threads / 16};
}

void choose_grid(Draft& draft, unsigned fewest_groups) {
  Random& random = draft.random;
  const unsigned depth = draft.has("z-groups", 25) ? random.between(2, 3) : 1;
  const unsigned plane = (fewest_groups + depth - 1) / depth;
  const unsigned side = std::bit_floor(static_cast<unsigned>(std::sqrt(plane)));
  const auto round_up = [](unsigned count, unsigned unit) { return (count + unit - 1) / unit * unit; };
  unsigned first = side + random.pick({0, 0, 0, 4, 8});
  if (draft.has("uneven-side", 25)) first = side + random.pick({1, 2, 3, 6});
  if (draft.has("thin-grid", 8)) first = random.pick({1, 2, 4});
  const unsigned second = round_up((plane + first - 1) / first, random.pick({1, 2, 4, 4, 4, 4}));
  draft.groups = {first, second, depth};
  if (random.percent(50)) std::swap(draft.groups[0], draft.groups[1]);
}

void write_tile_position(Draft& draft) {
  draft.tiles_across = draft.groups[0];
  draft.tiles_down = draft.groups[1];
  const std::string order =
      draft.choose({"", "", "", "", "", "swizzle", "swizzle", "swapped-axes", "reversed"});
  if (order == "swizzle") {
    const unsigned bits = draft.has("swizzle-by-zero", 60) ? 0 : draft.random.between(1, 2);
    draft.line("const uint bits = ", draft.launch_value(bits), ';');
    draft.line(
        "const uint gx = position.x >> bits, gy = (position.y << bits) + (position.x & ((1 << bits) - 1));");
    draft.tiles_across = ((draft.tiles_across - 1) >> bits) + 1;
    draft.tiles_down <<= bits;
  } else if (order == "swapped-axes") {
    draft.line("const uint gx = position.y, gy = position.x;");
    std::swap(draft.tiles_across, draft.tiles_down);
  } else if (order == "reversed") {
    draft.line("const uint gx = grid.x - 1 - position.x, gy = grid_threads.y / size.y - 1 - position.y;");
  } else {
    draft.line("const uint gx = position.x, gy = position.y;");
  }
}

}  // namespace

void write_positions(Draft& draft, unsigned fewest_groups) {
  choose_group(draft);
  choose_grid(draft, fewest_groups);
  draft.line(
      "const uint t = ",
      draft.random.pick({"index", "index", "sg * 32 + lane",
                         "(in_group.z * size.y + in_group.y) * size.x + in_group.x",
                         "(in_group.z * size.y + in_group.y) * size.x + in_grid.x - position.x * size.x"}),
      ';');
  write_tile_position(draft);
  draft.line("const uint gz = position.z, group = (gz * grid.y + position.y) * grid.x + position.x;");
}

std::string group_condition(Draft& draft) {
  Random& random = draft.random;
  const bool is_x = random.percent(50);
  const std::string axis = is_x ? "gx" : "gy";
  const unsigned end = is_x ? draft.tiles_across : draft.tiles_down;
  const unsigned edge = end - random.below(std::min(end, 6U));
  switch (random.below(9)) {
    case 0:
      return "(gx + gy) % 3 != 0";
    case 1:
      return "gx <= gy + 2";
    case 2:
      return join("words[", axis, " % ", Draft::word_count, "] % 4 != 0");
    case 3:
      return join(axis, " % ", draft.launch_value(random.between(2, 5)), " != 1");
    case 4:
      return join(axis, " + 1 != ", is_x ? "grid.x" : "grid.y");
    case 5: {
      const std::string across = draft.launch_value(draft.tiles_across - random.below(2));
      return join("gx < ", across, " && gy < ", draft.launch_value(draft.tiles_down - random.below(2)));
    }
    default:
      return join(axis, " < ", draft.launch_value(edge));
  }
}

}  // namespace galvan::test::tiled
