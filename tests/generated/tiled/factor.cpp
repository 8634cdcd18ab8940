#include "generated/tiled/factor.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace galvan::test::tiled {

Factor::Factor(Draft& draft, TileMemory& memory, Shape shape, bool is_overwritten)
    : draft_(draft), shape_(std::move(shape)), name_(draft.new_name("f")) {
  choose_layout(memory);
  is_packed_ = run_ > 1 && draft.has("dequantise", 20);
  if (draft.random.percent(25)) {
    style_ = is_overwritten ? draft.choose({"bounds-test", "zero-then-fill", "zero-barrier-fill"})
                            : draft.choose({"bounds-test", "zero-then-fill", "zero-barrier-fill", "zero-once",
                                            "carried", "refilled-in-part", "filled-twice"});
  } else if (!is_packed_ && run_ % 4 == 0 && is_tile_transposed_ == is_source_transposed_ &&
             stride_ % 4 == 0 && draft.has("vector-fill", 40)) {
    style_ = "vector-fill";
  }
  if (style_ != "vector-fill" && draft.random.percent(40)) {
    change_ = draft.choose({"masked", "masked", "plus-step", "plus-lane", "plus-x", "plus-y", "plus-word",
                            "plus-extra", "shuffled", "fast-math", "wide-values", "plus-simdgroup"});
  }
  write_source();
  if (style_ == "zero-once" || style_ == "carried" || style_ == "refilled-in-part") {
    for_own_elements(join(place(), " = ", shape_.type.name, style_ == "zero-once" ? "(0);" : "(t % 5);"));
  }
}

void Factor::choose_layout(TileMemory& memory) {
  Random& random = draft_.random;
  is_source_transposed_ = std::has_single_bit(shape_.extent) && draft_.has("transposed-source", 20);
  is_tile_transposed_ = is_source_transposed_ != draft_.has("transposing-fill", 20);
  const unsigned padding = draft_.has("padded", 50) ? random.pick({1, 2, 4, 8, 8}) : 0;
  stride_ = (is_tile_transposed_ ? shape_.extent : shape_.depth) + padding;
  tile_ = memory.allocate(shape_.type, stride_ * (is_tile_transposed_ ? shape_.depth : shape_.extent));

  threads_ = shape_.extent * shape_.depth % draft_.threads() == 0 ? draft_.threads()
                                                                  : std::bit_floor(draft_.threads());
  is_shared_out_ = draft_.has("shared-out-fill", 15);
  const unsigned width = is_source_transposed_ ? shape_.extent : shape_.depth;
  const unsigned each = shape_.extent * shape_.depth / threads_;
  run_ = std::clamp(random.pick({1U, 2U, 4U, 8U, 16U}), width / std::gcd(width, threads_),
                    std::min(each, width));
  passes_ = each / run_;
  rows_per_pass_ = threads_ * run_ / width;
  draft_.line("const uint ", name_, "_row = t / ", width / run_, ", ", name_, "_column = t % ", width / run_,
              " * ", run_, ';');
}

// The buffer's rows may overlap, since it is only read. That keeps it small.
void Factor::write_source() {
  Random& random = draft_.random;
  const unsigned packing = is_packed_ ? 2 : 1;
  const unsigned pitch = 8 * random.between(3, 9);
  const unsigned extent = draft_.origin_count() * shape_.extent;
  const unsigned depth = (most_steps + 2) * shape_.depth;
  const Scalar type = is_packed_ ? Scalar{"uchar", "b"} : shape_.type;
  const unsigned length = is_source_transposed_ ? depth * pitch + extent : extent * pitch + depth;
  draft_.add_parameter(join("device const ", type.name, "* ", name_), {"input", name_, type.element, length});

  const std::string integer = random.pick({"int", "uint", "long", "ulong"});
  draft_.line("const ", integer, ' ', name_,
              "_pitch = ", random.percent(70) ? draft_.launch_value(pitch / packing) : join(pitch / packing),
              ';');
  const std::string origin = join('(', shape_.origin, ") * ", shape_.extent);
  std::string row = join(name_, "_row", is_source_transposed_ ? "" : " + " + origin);
  const std::string column = join(name_, "_column", is_source_transposed_ ? " + " + origin : "");
  if (!is_source_transposed_) {
    const std::string rows = draft_.choose({"", "", "", "", "", "", "clamped-rows", "gathered-rows"});
    if (rows == "clamped-rows") row = join("min(", row, ", ", draft_.launch_value(extent / 4), ')');
    if (rows == "gathered-rows") row = join("words[(", row, ") % ", Draft::word_count, "] % ", extent / 2);
  }
  const std::string start =
      join(integer, '(', row, ") * ", name_, "_pitch + ", integer, "((", column, ") / ", packing, ')');
  const std::string step =
      is_source_transposed_ ? join(shape_.depth, " * ", name_, "_pitch") : join(shape_.depth / packing);
  const std::string walk =
      draft_.choose({"pointer", "pointer", "pointer", "offset", "index", "index", "backwards"});
  const std::string at = name_ + "_at";
  if (walk == "index" || walk == "offset") {
    draft_.line(integer, ' ', at, " = ", start, ';');
    source_ =
        join('(', name_, " + (", at, walk == "index" ? join(" + ", integer, "(step) * ", step) : "", "))");
    if (walk == "offset") advance_ = join(", ", at, " += ", step);
    return;
  }
  const bool is_backwards = walk == "backwards";
  draft_.line("device const ", type.name, "* ", at, " = ", name_, " + ", start,
              is_backwards ? join(" + ", most_steps, " * ", step) : "", ';');
  source_ = at;
  advance_ = join(", ", at, is_backwards ? " -= " : " += ", step);
}

std::string Factor::place() const {
  return join(tile_, is_tile_transposed_ == is_source_transposed_ ? join("[row * ", stride_, " + column]")
                                                                  : join("[column * ", stride_, " + row]"));
}

std::string Factor::loaded_value() const {
  const std::string row = join("pass * ", rows_per_pass_, " * ", name_, "_pitch");
  if (!is_packed_) return join("float(", source_, '[', row, " + i])");
  return join("float((int(", source_, '[', row,
              " + i / 2] >> i % 2 * 4 & 15) - 8) * int(words[(row + step / 2) % ", Draft::word_count,
              "] % 3 + 1))");
}

// Values stay whole, and so small that no sum is rounded.
std::string Factor::changed(const std::string& value) const {
  if (change_ == "masked") return join(value, " * float((row + column + step) % 7 != 0) + 0.0f");
  if (change_ == "plus-step") return value + " + float(step)";
  if (change_ == "plus-lane") return value + " + float(lane % 7)";
  if (change_ == "plus-simdgroup") return value + " + float(sg + in_group.y % 4)";
  if (change_ == "plus-x") return value + " + float(gx % 3)";
  if (change_ == "plus-y") return value + " + float(gy % 3)";
  if (change_ == "plus-word") return value + " + float(words[t] % 4)";
  if (change_ == "plus-extra") return value + " + float(extra % 4)";
  if (change_ == "shuffled") return join("simd_shuffle_xor(", value, ", 5)");
  if (change_ == "fast-math") return value + " + rint(fast::exp2(float(step % 4)))";
  if (change_ == "wide-values" && shape_.type.name == "float") return value + " * 3 + 1";
  return value;
}

void Factor::for_own_elements(const std::string& statement) const {
  const unsigned width = style_ == "vector-fill" ? 4 : 1;
  const bool has_idle_threads = threads_ != draft_.threads();
  if (has_idle_threads) draft_.line("if (t < ", threads_, ") {");
  if (is_shared_out_) {
    draft_.line("for (uint run = t; run < ", passes_ * threads_, "; run += ", threads_, ") {");
    draft_.line("const uint pass = run / ", threads_, ';');
  } else {
    draft_.repeat("pass", passes_);
  }
  draft_.repeat("part", run_ / width);
  draft_.line("const uint i = part * ", width, ", row = ", name_, "_row + pass * ", rows_per_pass_,
              ", column = ", name_, "_column + i;");
  draft_.line(statement);
  draft_.line('}');
  draft_.line('}');
  if (has_idle_threads) draft_.line('}');
}

void Factor::fill() const {
  const std::string& type = shape_.type.name;
  // A shuffle needs all lanes, so the value is worked out in front of a test.
  const bool is_eager = change_ == "shuffled";
  const std::string value = join(type, '(', changed(loaded_value()), ')');
  const std::string first = is_eager ? join("const ", type, " value = ", value, "; ") : "";
  const std::string store = join(place(), " = ", is_eager ? "value" : value, ';');
  const std::string zero = join(place(), " = ", type, "(0);");
  const std::string inside = join("row + column + step + (", shape_.origin, ") % 4 < ", shape_.depth + 2);
  if (style_ == "vector-fill") {
    for_own_elements(join("*(threadgroup ", type, "4*)&", place(), " = *(device const ", type, "4*)&",
                          source_, "[pass * ", rows_per_pass_, " * ", name_, "_pitch + i];"));
  } else if (style_ == "bounds-test") {
    for_own_elements(join(first, "if (", inside, ") ", store, " else ", zero));
  } else if (style_ == "carried") {
    for_own_elements(join(place(), " = ", type, "((int(", place(), ") + int(", value, ")) % 16);"));
  } else if (style_ == "zero-once") {
    for_own_elements(join(first, "if (row % 4 != 3) ", store));
  } else if (style_ == "refilled-in-part") {
    for_own_elements(join(first, "if (pass == 0 && i != 1) ", store));
  } else if (style_ == "filled-twice") {
    for_own_elements(first + store);
    for_own_elements(join("if (i == 0) ", place(), " = ", type, "(step);"));
  } else if (style_.starts_with("zero")) {
    for_own_elements(zero);
    if (style_ == "zero-barrier-fill") draft_.line(barrier);
    for_own_elements(join(first, "if (", inside, ") ", store));
  } else {
    for_own_elements(first + store);
  }
}

void Factor::load(const std::string& matrix, const std::string& start, const std::string& k,
                  bool is_right) const {
  draft_.line("simdgroup_matrix<", shape_.type.name, ", 8, 8> ", matrix, ';');
  draft_.line("simdgroup_load(", matrix, ", ", tile_, " + (", is_tile_transposed_ ? k : start, ") * ",
              stride_, " + ", is_tile_transposed_ ? start : k, ", ", stride_, ", ulong2(0), ",
              is_tile_transposed_ != is_right ? "true" : "false", ");");
}

}  // namespace galvan::test::tiled
