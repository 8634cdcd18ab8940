#include "generated/tiled/direct_loops.h"

#include <algorithm>

#include "generated/tiled/direct_factor.h"
#include "generated/tiled/factor.h"

namespace galvan::test::tiled {
namespace {

/// Only whole pieces of this size for each thread are staged.
constexpr unsigned piece_bytes = 16;

class DirectLoopWriter {
 public:
  DirectLoopWriter(Draft& draft, TileMemory& memory)
      : draft_(draft),
        memory_(memory),
        type_(draft.random.pick<Scalar>({{"half", "hh"}, {"bfloat", "gg"}, {"float", "ffff"}})) {
    draft.features.insert("direct-" + type_.name);
    // A conditional expression would keep some lanes out of its shuffles.
    draft.line("const auto pick = [](", type_.name, " no, ", type_.name,
               " yes, bool test) { return test ? yes : no; };");
  }

  void write_matrices() {
    const unsigned depth = depth_for(std::min(draft_.rows(), draft_.columns()), 8);
    const DirectFactor left(draft_, {type_, draft_.rows(), depth, "gy", "first_row"});
    const bool is_square = draft_.has("same-factor-twice", 12);
    const DirectFactor right =
        is_square ? left : DirectFactor(draft_, {type_, draft_.columns(), depth, "gx", "first_column"});
    const bool is_turned = !is_square || draft_.random.percent(50);
    start_loop(left.advance() + (is_square ? "" : right.advance()));
    draft_.repeat("k", depth / 8);
    draft_.repeat("i", draft_.down);
    left.load("x", "i * 8", "k * 8", false);
    draft_.repeat("j", draft_.across);
    right.load("y", "j * 8", "k * 8", is_turned);
    draft_.line("simdgroup_multiply_accumulate(sum[i][j], x, y, sum[i][j]);");
    draft_.line('}');
    if (draft_.has("factor-used-again", 10))
      draft_.line("extra += uint(int(float(x.thread_elements()[1])));");
    draft_.line('}');
    draft_.line('}');
    draft_.line('}');
  }

  // As in MLX's nax.h, the tensors last for one product.
  void write_tensors() {
    draft_.include("MetalPerformancePrimitives/MetalPerformancePrimitives.h");
    const unsigned across = draft_.simdgroups_across;
    const unsigned rows = 16 * draft_.simdgroups_down;
    const unsigned depth = depth_for(std::min(rows, 32 * across), 16);
    const DirectFactor left(draft_, {type_, rows, depth, "gy", join("sg / ", across, " * 16")});
    const DirectFactor right(draft_, {type_, 32 * across, depth, "gx", join("sg % ", across, " * 32")});
    draft_.line("using namespace mpp::tensor_ops;");
    draft_.line("matmul2d<matmul2d_descriptor(16, 32, 16, ", left.is_transposed(), ", ",
                !right.is_transposed(),
                ", false, matmul2d_descriptor::mode::multiply_accumulate), execution_simdgroup> op;");
    draft_.line("float totals[16] = {};");
    start_loop(left.advance() + right.advance());
    draft_.repeat("k", depth / 16);
    const std::string types = join('<', type_.name, ", ", type_.name, ", float>();");
    draft_.line("auto x = op.get_left_input_cooperative_tensor", types);
    draft_.line("auto y = op.get_right_input_cooperative_tensor", types);
    draft_.line("auto z = op.get_destination_cooperative_tensor<decltype(x), decltype(y), float>();");
    left.fill("x", 1, "k * 16");
    right.fill("y", 2, "k * 16");
    for_each_total("z[i] = totals[i];");
    draft_.line("op.run(x, y, z);");
    for_each_total("totals[i] = z[i];");
    draft_.line('}');
    draft_.line('}');
    for_each_total("extra = extra * 31 + uint(int(totals[i]));");
  }

 private:
  unsigned depth_for(unsigned extent, unsigned unit) {
    if (draft_.has("odd-depth", 10)) return unit * draft_.random.pick({1, 3});
    const unsigned depth = piece_bytes / type_.size() * draft_.threads() / extent;
    return std::clamp(depth / unit * unit, 16U, 64U);
  }

  void for_each_total(const char* statement) {
    draft_.repeat("i", 16);
    draft_.line(statement);
    draft_.line('}');
  }

  void start_loop(const std::string& advance) {
    std::string steps = draft_.launch_value(draft_.random.pick({1, 2, 2, 3, 3, 5}));
    if (draft_.has("direct-uneven", 15))
      steps = draft_.random.pick({"gx % 4", "gy % 3 + 1", "(gx + gy) % 4"});
    if (draft_.has("count-by-simdgroup", 4)) steps = "sg % 2 + 1";
    const bool may_wait = !steps.starts_with("sg");
    const bool exchanges = may_wait && draft_.has("direct-exchange", 15);
    const std::string words = exchanges ? memory_.allocate({"uint", "bbbb"}, draft_.threads()) : "";
    draft_.line("for (uint step = 0; step < ", steps, "; ++step", advance, ") {");
    if (may_wait && draft_.has("direct-barrier", 20))
      draft_.line("threadgroup_barrier(mem_flags::mem_none);");
    if (!exchanges) return;
    draft_.line(barrier);
    draft_.line(words, "[t] = extra + step + gx;");
    draft_.line(barrier);
    draft_.line("extra += ", words, '[', draft_.threads() - 1, " - t];");
  }

  Draft& draft_;
  TileMemory& memory_;
  Scalar type_;
};

}  // namespace

void write_direct_loop(Draft& draft, TileMemory& memory) {
  draft.line('{');
  DirectLoopWriter writer(draft, memory);
  draft.has("cooperative-tensors", 25) ? writer.write_tensors() : writer.write_matrices();
  draft.line('}');
}

}  // namespace galvan::test::tiled
