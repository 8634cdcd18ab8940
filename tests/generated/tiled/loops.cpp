#include "generated/tiled/loops.h"

#include <algorithm>
#include <bit>

#include "generated/tiled/factor.h"
#include "generated/tiled/positions.h"

namespace galvan::test::tiled {
namespace {

class LoopWriter {
 public:
  LoopWriter(Draft& draft, TileMemory& memory, unsigned work) : draft_(draft), memory_(memory) {
    const Scalar single{"float", "ffff"};
    const std::string types = draft.choose({"half", "half", "half", "bfloat", "float", "float-by-half"});
    right_type_ = types == "float"    ? single
                  : types == "bfloat" ? Scalar{"bfloat", "gg"}
                                      : Scalar{"half", "hh"};
    left_type_ = types == "float-by-half" ? single : right_type_;

    steps_ = draft.random.pick({0U, 1U, 2U, 3U, 4U, 4U, 5U, 5U, 6U, 7U, 8U, most_steps});
    depth_ = std::min(draft.random.pick({8U, 16U, 16U, 32U, 64U}), 128 / left_type_.size());
    const auto elements = [&] {
      return steps_ * depth_ * (draft.rows() + draft.columns()) / draft.threads();
    };
    while (elements() > work && depth_ > least_depth()) depth_ /= 2;
    depth_ = std::max(depth_, least_depth());
    while (elements() > work) --steps_;
  }

  void write_gemm() {
    const Factor left(draft_, memory_, {left_type_, draft_.rows(), depth_, origin("gy")});
    const Factor right(draft_, memory_, {right_type_, draft_.columns(), depth_, origin("gx")});
    open(left.advance() + right.advance());
    left.fill();
    if (draft_.has("barrier-between-fills", 15)) draft_.line(barrier);
    right.fill();
    draft_.line(barrier);
    draft_.repeat("k", depth_ / 8);
    if (draft_.has("simdgroup-barrier", 20)) draft_.line("simdgroup_barrier(mem_flags::mem_none);");
    draft_.repeat("i", draft_.down);
    left.load("left", "first_row + i * 8", "k * 8", false);
    add_to_sums(right, "k * 8");
    draft_.line('}');
    draft_.line('}');
    close();
  }

  void write_attention() {
    const unsigned key_count = least_depth();
    depth_ = std::max(depth_ / 2, key_count);
    const bool shares_memory = draft_.has("values-over-keys", 50);
    const Factor queries(draft_, memory_, {left_type_, draft_.rows(), depth_, origin("gy")});
    draft_.line('{');
    draft_.line("const uint step = 0;");
    queries.fill();
    draft_.line('}');
    const unsigned mark = memory_.mark();
    const Factor keys(draft_, memory_, {right_type_, key_count, depth_, origin("gz")}, shares_memory);
    if (shares_memory) memory_.release(mark);
    const Factor values(draft_, memory_, {right_type_, draft_.columns(), key_count, origin("gx")},
                        shares_memory);

    open(keys.advance() + values.advance());
    keys.fill();
    if (!shares_memory) values.fill();
    draft_.line(barrier);
    write_scores(queries, keys, key_count);
    if (shares_memory) {
      draft_.line(barrier);
      values.fill();
      draft_.line(barrier);
    }
    draft_.repeat("k", key_count / 8);
    draft_.repeat("i", draft_.down);
    draft_.line("const auto left = weights[i][k];");
    add_to_sums(values, "k * 8");
    draft_.line('}');
    draft_.line('}');
    close();
  }

  /// Each simdgroup reads its factors from buffers, or through a tile of its own, so no group needs a
  /// barrier.
  void write_unshared() {
    has_barriers_ = false;
    const std::string left = unshared_source(left_type_, origin("gy"), draft_.rows());
    const std::string right = unshared_source(right_type_, origin("gx"), draft_.columns());
    const std::string own =
        draft_.has("simdgroup-tile", 50) ? memory_.allocate(left_type_, 2 * draft_.threads()) : "";
    open("");
    draft_.repeat("i", draft_.down);
    draft_.line("simdgroup_matrix<", left_type_.name, ", 8, 8> left;");
    draft_.line("const auto from = ", left, " + (first_row + i * 8 + step * 8) * 8;");
    if (own.empty()) {
      draft_.line("simdgroup_load(left, from);");
    } else {
      draft_.line("simdgroup_barrier(mem_flags::mem_threadgroup);");
      draft_.line("for (uint e = 0; e < 2; ++e) ", own, "[t * 2 + e] = from[lane * 2 + e];");
      draft_.line("simdgroup_barrier(mem_flags::mem_threadgroup);");
      draft_.line("simdgroup_load(left, ", own, " + sg * 64);");
    }
    draft_.repeat("j", draft_.across);
    draft_.line("simdgroup_matrix<", right_type_.name, ", 8, 8> right;");
    draft_.line("simdgroup_load(right, ", right, " + (first_column + j * 8 + step * 8) * 8);");
    draft_.line("simdgroup_multiply_accumulate(sum[i][j], left, right, sum[i][j]);");
    draft_.line('}');
    draft_.line('}');
    close();
  }

 private:
  std::string unshared_source(const Scalar& type, const std::string& origin, unsigned extent) {
    const std::string name = draft_.new_name("f");
    const unsigned length = (draft_.origin_count() * extent + (most_steps + 1) * 8) * 8;
    draft_.add_parameter(join("device const ", type.name, "* ", name), {"input", name, type.element, length});
    return join(name, " + (", origin, ") * ", extent * 8);
  }

  /// So that each thread has an element of a tile of 8 rows.
  unsigned least_depth() const { return std::max(std::bit_floor(draft_.threads()) / 8, 8U); }

  std::string origin(const std::string& usual) {
    if (!draft_.has("unusual-origin", 15)) return usual;
    return draft_.random.pick({"gx", "gy", "gx + gy", "gx / 2", "gy + gz", "0u"});
  }

  void write_scores(const Factor& queries, const Factor& keys, unsigned key_count) {
    draft_.line("simdgroup_matrix<", left_type_.name, ", 8, 8> weights[", draft_.down, "][", key_count / 8,
                "];");
    draft_.repeat("i", draft_.down);
    draft_.repeat("j", key_count / 8);
    draft_.line("simdgroup_float8x8 scores(0);");
    draft_.repeat("k", depth_ / 8);
    queries.load("query", "first_row + i * 8", "k * 8", false);
    keys.load("key", "j * 8", "k * 8", true);
    draft_.line("simdgroup_multiply_accumulate(scores, query, key, scores);");
    draft_.line('}');
    const bool is_masked = draft_.has("causal-mask", 30);
    draft_.repeat("e", 2);
    draft_.line("int weight = int(scores.thread_elements()[e]) & 7;");
    if (is_masked) draft_.line("if (step + 1 >= gy % 8) weight &= 1;");
    draft_.line("weights[i][j].thread_elements()[e] = ", left_type_.name, "(weight);");
    draft_.line('}');
    draft_.line('}');
    draft_.line('}');
  }

  void add_to_sums(const Factor& right, const std::string& k) {
    draft_.repeat("j", draft_.across);
    right.load("right", "first_column + j * 8", k, true);
    draft_.line("simdgroup_multiply_accumulate(sum[i][j], left, right, sum[i][j]);");
    draft_.line('}');
  }

  std::string count() {
    std::string steps = draft_.has("constant-count", 15) ? join(steps_, 'u') : draft_.launch_value(steps_);
    if (!draft_.has("count-by-group", 22)) return steps;
    return join("min(", steps, ", ",
                draft_.random.pick(
                    {"gy + 1", "gx % 8", "gy / 4 + 3", "7 - gy % 8", "(gx + gy) % 7", "words[gy % 64] % 8"}),
                ')');
  }

  void open(const std::string& advance) {
    const std::string counter = draft_.random.pick({"int", "uint", "uint", "ushort", "ulong"});
    const std::string walk =
        draft_.choose({"", "", "", "", "strided", "strided", "squares", "recurrence", "counts-down"});
    const std::string end = draft_.new_name("end");
    // The last stride is a short one. Without any, a signed end is negative.
    const std::string whole = join(counter, '(', count(), ')');
    draft_.line("const ", counter, ' ', end, " = ",
                walk != "strided"  ? whole
                : counter == "int" ? whole + " * 24 - 5"
                                   : whole + " * 23",
                ';');
    if (draft_.has("loop-not-unrolled", 3)) draft_.line("#pragma clang loop unroll(disable)");
    const std::string header = walk == "counts-down"
                                   ? join(end, ", state = 1; n > 0; --n")
                                   : join("0, state = 1; n < ", end, "; n += ", walk == "strided" ? 24 : 1);
    draft_.line("for (", counter, " n = ", header, ", state = (state * 5 + 3) & 7", advance, ") {");
    const char* step = walk == "squares"      ? "n * n % 7"
                       : walk == "recurrence" ? "state"
                       : walk == "strided"    ? "n / 24"
                                              : "n";
    draft_.line("const uint step = ", step, ';');
    if (draft_.has("skipped-steps", 6))
      draft_.line("if (", draft_.random.pick({"(step + gx) % 3 == 0", "step == gy % 4", "step == 2"}),
                  ") continue;");
    // The barrier behind the products may end one step or start the next.
    ends_with_barrier_ = draft_.has("barrier-at-end", 30);
    if (has_barriers_ && !ends_with_barrier_) draft_.line(barrier);
  }

  void close() {
    if (draft_.has("extra-in-loop", 25))
      draft_.line("extra = extra * 3 + ", draft_.random.pick({"step", "words[step + t]", "gx", "gy + t"}),
                  ';');
    if (draft_.has("branch-in-loop", 6)) {
      draft_.line("if (", group_condition(draft_), ") {");
      if (draft_.random.percent(50)) draft_.line(barrier);
      draft_.line("extra += words[step] / (gx + 1);");
      draft_.line('}');
    }
    if (has_barriers_ && ends_with_barrier_) draft_.line(barrier);
    if (draft_.has("early-break", 5))
      draft_.line("if (", draft_.random.pick({"step == gx % 8", "words[step] % 4 == 0", "step > gy"}),
                  ") break;");
    draft_.line('}');
  }

  Draft& draft_;
  TileMemory& memory_;
  Scalar left_type_;
  Scalar right_type_;
  unsigned steps_ = 0;
  unsigned depth_ = 0;
  bool has_barriers_ = true;
  bool ends_with_barrier_ = false;
};

}  // namespace

void write_loop(Draft& draft, TileMemory& memory, unsigned work) {
  LoopWriter writer(draft, memory, work);
  if (draft.has("unshared-factors", 10)) {
    writer.write_unshared();
  } else {
    draft.has("attention", 25) ? writer.write_attention() : writer.write_gemm();
  }
}

}  // namespace galvan::test::tiled
