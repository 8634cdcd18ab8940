#include "generated/tiled/direct_factor.h"

#include <algorithm>
#include <utility>

namespace galvan::test::tiled {
namespace {

/// Where a lane's first element lies in a `simdgroup_matrix`.
constexpr const char* lane_place =
    "const uint row = (lane / 4 & 4) + lane / 2 % 4, column = (lane / 4 & 2) * 2 + lane % 2 * 2;";

}  // namespace

DirectFactor::DirectFactor(Draft& draft, Shape shape)
    : draft_(draft), shape_(std::move(shape)), name_(draft.new_name("d")), pitch_(name_ + "_pitch") {
  Random& random = draft.random;
  is_transposed_ = draft.has("direct-transposed", 40);
  style_ =
      draft.choose({"", "", "load-at-origin", "lane-by-lane", "pairs", "permuted-columns", "lanes-swapped",
                    "lanes-rotated", "turned-by-shuffles", "halves-of-words", "chosen-by-lane"});
  if (style_ == "halves-of-words" && shape_.type.size() != 2) style_ = "pairs";
  if (draft.has("unknown-origins", 8))
    style_ = draft.choose({"swapped-by-step", "chosen-by-data", "part-zero"});
  mask_ = random.between(1, 31);

  // Rows may overlap where only the launch knows their length. That keeps the buffer small.
  const bool is_constant = draft.has("constant-pitch", 40);
  const unsigned width = is_transposed_ ? shape_.extent : shape_.depth;
  const unsigned pitch = (is_constant ? width : 8) + 8 * random.below(4);
  integer_ = random.pick({"int", "uint", "long", "ulong"});
  draft.line("const ", integer_, ' ', pitch_, " = ", is_constant ? join(pitch) : draft.launch_value(pitch),
             ';');

  std::string first = shape_.first;
  if (draft.has("overlapping-tiles", 6)) first = join('(', first, ") / 2");
  if (draft.has("tiles-of-all", 6)) first = "0";
  if (draft.has("reversed-simdgroups", 10)) first = join(shape_.extent, " - (", first, ')');
  draft.line("const ", integer_, ' ', name_, "_start = ", integer_, '(', shape_.origin, " * ", shape_.extent,
             " + ", first, ')', is_transposed_ ? "" : " * " + pitch_, ';');
  const unsigned reach = write_walk(name_ + "_start", pitch);
  const unsigned lines = (draft.origin_count() + 2) * shape_.extent + shape_.depth + 32;
  const unsigned length = 2 * reach + lines * (pitch + 1);
  draft.add_parameter(join("device const ", shape_.type.name, "* ", name_),
                      {"input", name_, shape_.type.element, length});
}

unsigned DirectFactor::write_walk(const std::string& start, unsigned pitch) {
  const std::string walk =
      draft_.choose({"direct-pointer", "direct-pointer", "direct-offset", "direct-index", "narrow-index",
                     "wrapping-index", "growing-step", "doubling-index"});
  const unsigned way = shape_.depth * (is_transposed_ ? pitch : 1);
  const unsigned reach = walk == "narrow-index" ? 65536 : std::max(4 * most_steps * way, 8U << most_steps);
  std::string step = is_transposed_ ? join(shape_.depth, " * ", pitch_) : join(shape_.depth);
  if (draft_.has("run-time-step", 25)) step = draft_.launch_value(way);
  if (draft_.has("step-by-simdgroup", 8)) step += " * (sg % 2 + 1)";
  const char sign = draft_.has("negative-step", 30) ? '-' : '+';
  const std::string middle = draft_.random.percent(50) ? draft_.launch_value(reach) : join(reach);
  const std::string at = name_ + "_at";
  advance_ = join(", ", at, ' ', sign, "= ", step);
  source_ = join(name_, " + ", middle, " + ", start, " + ", at);
  if (walk == "direct-pointer") {
    draft_.line("auto ", at, " = ", name_, " + ", middle, " + ", start, ';');
    source_ = at;
  } else if (walk == "direct-offset") {
    draft_.line(integer_, ' ', at, " = ", middle, " + ", start, ';');
    source_ = join(name_, " + ", at);
  } else if (walk == "direct-index") {
    advance_.clear();
    source_ = join(name_, " + (", middle, " + ", start, ' ', sign, ' ', integer_, "(step) * ", step, ')');
  } else if (walk == "narrow-index") {
    // Each of these types wraps near one of these numbers.
    const std::string type = draft_.random.pick({"short", "short", "ushort", "char", "uchar"});
    const unsigned edge = type == "short" ? 32768 : type == "char" ? 128 : 65536;
    const std::string own = draft_.random.pick({"", "", " + sg * 8", " + gx * 8"});
    draft_.line(type, ' ', at, " = ", draft_.launch_value(sign == '+' ? edge - 16 : edge + 8), own, ';');
  } else if (walk == "wrapping-index") {
    draft_.line("uint ", at, " = ", draft_.launch_value(-16U), " + uint(", start, ");");
    source_ = join(name_, " + uint(", at, " + ", middle, ')');
  } else if (walk == "growing-step") {
    draft_.line("int ", at, " = 0;");
    advance_ = join(", ", at, ' ', sign, "= step * 8");
  } else {
    draft_.line("int ", at, " = ", sign, draft_.random.pick({"8", "8", "int(sg % 2 * 4 + 4)"}), ';');
    advance_ = join(", ", at, " *= 2");
  }
  return reach;
}

std::string DirectFactor::pointer(const std::string& start, const std::string& k) const {
  return join('(', source_, " + ", integer_, '(', is_transposed_ ? k : start, ") * ", pitch_, " + ", integer_,
              '(', is_transposed_ ? start : k, "))");
}

// SIMD functions take no bfloat.
std::string DirectFactor::shuffled(const std::string& value, const std::string& lane) const {
  if (shape_.type.name != "bfloat") return join("simd_shuffle(", value, ", ", lane, ')');
  return join("as_type<bfloat>(simd_shuffle(as_type<ushort>(", value, "), ", lane, "))");
}

// Element `e` of a lane, from the tile at `from`.
std::string DirectFactor::element(bool is_flipped) const {
  const std::string& type = shape_.type.name;
  const std::string line = join("from + row * ", pitch_);
  const std::string pair = join("(*(device const ", type, "2*)(", line, " + column))");
  const std::string own = is_flipped ? join("from[(column + e) * ", pitch_, " + row]") : pair + "[e]";
  const std::string other = join("lane ^ ", mask_);
  const std::string is_chosen = join("(lane & ", mask_ & -mask_, ") != 0");
  if (style_ == "pairs") return pair + "[e]";
  if (style_ == "permuted-columns")
    return join("(*(device const ", type, "4*)(", line, " - side * 8 + column * 2))[side * 2 + e]");
  if (style_ == "lanes-swapped") return shuffled(own, other);
  if (style_ == "lanes-rotated") return shuffled(own, join("(lane + ", mask_ & 24, ") % 32"));
  if (style_ == "swapped-by-step") return shuffled(own, "lane ^ step");
  if (style_ == "turned-by-shuffles") {
    const std::string holder = "(column & 4) * 4 + (column + e) % 4 * 2 + (row & 4) * 2 + row / 2 % 2";
    return join("pick(", shuffled(pair + ".x", holder), ", ", shuffled(pair + ".y", holder),
                ", row % 2 != 0)");
  }
  if (style_ == "halves-of-words") {
    return join("as_type<", type, ">(ushort(simd_shuffle(as_type<uint>", pair, ", ", other, ") >> (e ^ uint(",
                is_chosen, ")) * 16))");
  }
  if (style_ == "chosen-by-lane") return join("pick(", pair, "[e], ", pair, "[1 - e], ", is_chosen, ')');
  if (style_ == "chosen-by-data") return join("pick(", pair, "[e], ", pair, "[1 - e], words[t] % 2 != 0)");
  if (style_ == "part-zero") return join("pick(", own, ", ", type, "(0), ", is_chosen, ')');
  return is_flipped ? own : join('(', line, ")[column + e]");
}

void DirectFactor::load(const std::string& matrix, const std::string& start, const std::string& k,
                        bool is_right) const {
  const bool is_flipped = is_transposed_ != is_right;
  const char* flag = is_flipped ? "true" : "false";
  draft_.line("simdgroup_matrix<", shape_.type.name, ", 8, 8> ", matrix, ';');
  if (style_.empty()) {
    draft_.line("simdgroup_load(", matrix, ", ", pointer(start, k), ", ", pitch_, ", ulong2(0), ", flag,
                ");");
  } else if (style_ == "load-at-origin") {
    draft_.line("simdgroup_load(", matrix, ", ", source_, ", ", pitch_, ", ulong2(",
                is_transposed_ ? start : k, ", ", is_transposed_ ? k : start, "), ", flag, ");");
  } else {
    draft_.repeat("e", 2);
    draft_.line(lane_place);
    draft_.line("const uint side = (", is_transposed_ ? start : k, ") / 8 % 2;");
    draft_.line("const auto from = ", pointer(start, k), ';');
    draft_.line(matrix, ".thread_elements()[e] = ", element(is_flipped), ';');
    draft_.line('}');
  }
}

// The layout is the one in docs/tensors.md.
void DirectFactor::fill(const std::string& tensor, unsigned squares, const std::string& k) const {
  const std::string& type = shape_.type.name;
  draft_.repeat("e", 8 * squares);
  draft_.line(lane_place);
  draft_.line("const auto from = ", pointer("e / 8 * 16", k), " + (row + e / 4 % 2 * 8) * ", pitch_,
              " + column * 2;");
  const std::string own = mask_ % 2 == 0 ? "from[e % 4]" : join("(*(device const ", type, "4*)from)[e % 4]");
  draft_.line(tensor, "[e] = ", style_ == "lanes-swapped" ? shuffled(own, join("lane ^ ", mask_)) : own, ';');
  draft_.line('}');
}

}  // namespace galvan::test::tiled
