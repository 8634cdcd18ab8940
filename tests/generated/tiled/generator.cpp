#include "generated/tiled/generator.h"

#include "generated/tiled/direct_loops.h"
#include "generated/tiled/draft.h"
#include "generated/tiled/factor.h"
#include "generated/tiled/loops.h"
#include "generated/tiled/positions.h"
#include "generated/tiled/side_work.h"
#include "generated/tiled/tile_memory.h"

namespace galvan::test::tiled {
namespace {

/// The elements that a group fills in all. The oracle's time grows with them.
constexpr unsigned group_work = 4096;

class KernelWriter {
 public:
  KernelWriter(Draft& draft, unsigned fewest_groups) : draft_(draft), memory_(draft) {
    write_positions(draft, fewest_groups);
  }

  void write() {
    if (draft_.has("early-return", 25)) draft_.line("if (!(", group_condition(draft_), ")) return;");
    start_sums();
    write_some_side_work();
    const unsigned loops = draft_.has("two-loops", 20) ? 2 : 1;
    for (unsigned loop = 0; loop < loops; ++loop) {
      write_products(group_work / draft_.threads() / loops);
      if (draft_.has("late-return", 5)) draft_.line("if (!(", group_condition(draft_), ")) return;");
      write_some_side_work();
    }
    draft_.line("extras[group * ", draft_.threads(), " + t] = extra;");
    draft_.has("staged-epilogue", 45) ? store_through_tile() : store_directly();
    memory_.finish();
  }

 private:
  void for_each_sum(const std::string& statement) {
    draft_.repeat("i", draft_.down);
    draft_.repeat("j", draft_.across);
    draft_.line("const uint row = first_row + i * 8, column = first_column + j * 8;");
    draft_.line(statement);
    draft_.line('}');
    draft_.line('}');
  }

  void start_sums() {
    const unsigned pitch = draft_.tiles_across * draft_.columns();
    const unsigned length = pitch * draft_.rows() * draft_.tiles_down * draft_.groups[2];
    draft_.add_parameter("device float* out", {"output", "out", "ffff", length});
    draft_.add_parameter("device uint* extras",
                         {"output", "extras", "0000", draft_.group_count() * draft_.threads()});
    if (draft_.has("overlapping-buffers", 15)) {
      before_ = "before";
      draft_.add_parameter("device const float* before", {"input", "out", "ffff", length});
    }
    draft_.line("const uint pitch = ", draft_.launch_value(pitch), ", corner = (gz * ", draft_.tiles_down,
                " + gy) * ", draft_.rows(), " * pitch + gx * ", draft_.columns(), ';');
    draft_.line("const uint first_row = sg / ", draft_.simdgroups_across, " * ", 8 * draft_.down,
                ", first_column = sg % ", draft_.simdgroups_across, " * ", 8 * draft_.across, ';');
    draft_.line("uint extra = 1;");
    draft_.line("simdgroup_float8x8 sum[", draft_.down, "][", draft_.across, "];");
    if (draft_.has("sums-from-output", 20)) {
      for_each_sum(join("simdgroup_load(sum[i][j], ", before_, " + corner + row * pitch + column, pitch);"));
      draft_.line("threadgroup_barrier(mem_flags::mem_device);");
    } else {
      for_each_sum("sum[i][j] = simdgroup_float8x8(0);");
    }
  }

  void write_some_side_work() {
    while (draft_.random.percent(35) && side_work_++ < 4) write_side_work(draft_, memory_);
  }

  void write_own_loop(unsigned work) {
    const unsigned mark = memory_.mark();
    draft_.has("direct-loop", 30) ? write_direct_loop(draft_, memory_) : write_loop(draft_, memory_, work);
    if (!draft_.has("memory-reused", 70)) return;
    draft_.line(barrier);
    memory_.release(mark);
  }

  void write_products(unsigned work) {
    const std::string frame =
        draft_.choose({"", "", "", "", "", "", "guarded-loop", "edge-loop", "outer-loop"});
    if (frame.empty()) {
      draft_.line('{');
    } else if (frame == "outer-loop") {
      const std::string rounds = draft_.random.percent(30) ? "gx % 2 + 1" : draft_.launch_value(2);
      draft_.line("for (uint round = 0; round < ", rounds, "; ++round) {");
    } else {
      draft_.line("if (", group_condition(draft_), ") {");
    }
    write_own_loop(frame == "outer-loop" ? work / 2 : work);
    if (frame == "outer-loop") draft_.line(barrier);
    if (draft_.random.percent(15)) write_some_side_work();
    if (!frame.empty() && draft_.has("sum-replaced", 20))
      draft_.line("sum[0][0] = make_filled_simdgroup_matrix<float, 8, 8>(float(",
                  draft_.random.pick({"gx", "gy", "1"}), "));");
    if (frame == "edge-loop") {
      draft_.line("} else {");
      write_own_loop(work);
    }
    draft_.line('}');
  }

  void store_directly() {
    const bool leaves = draft_.has("divergent-return", 8);
    if (leaves) draft_.line("if (sg == 1) return;");
    if (leaves && draft_.has("barrier-after-return", 50)) draft_.line(barrier);
    const std::string guard =
        draft_.has("guarded-store", 25) ? join("if (", group_condition(draft_), ") ") : "";
    for_each_sum(guard + "simdgroup_store(sum[i][j], out + corner + row * pitch + column, pitch);");
  }

  void store_through_tile() {
    const unsigned stride = draft_.columns() + draft_.random.pick({0, 0, 4});
    const bool is_guarded = draft_.has("staged-at-edges", 35);
    if (is_guarded) {
      draft_.line("if (", group_condition(draft_), ") {");
      for_each_sum("simdgroup_store(sum[i][j], out + corner + row * pitch + column, pitch);");
      draft_.line("} else {");
    }
    const std::string tile = memory_.allocate({"float", "ffff"}, draft_.rows() * stride);
    for_each_sum(join("simdgroup_store(sum[i][j], ", tile, " + row * ", stride, " + column, ", stride, ");"));
    draft_.line(barrier);
    if (draft_.has("divergent-return", 10)) draft_.line("if (t % 5 == gx % 5) return;");
    draft_.line("for (uint i = t; i < ", draft_.rows() * draft_.columns(), "; i += ", draft_.threads(),
                ") {");
    draft_.line("const uint row = i / ", draft_.columns(), ", column = i % ", draft_.columns(),
                ", at = corner + row * pitch + column;");
    if (draft_.has("bounded-store", 50))
      draft_.line("if (gx * ", draft_.columns(), " + column + 11 >= pitch) continue;");
    const std::string old = draft_.has("in-place", 50) ? join(" + 2 * ", before_, "[at]") : "";
    draft_.line("out[at] = ", tile, "[row * ", stride, " + column]", old, ';');
    draft_.line('}');
    if (is_guarded) draft_.line('}');
  }

  Draft& draft_;
  TileMemory memory_;
  /// The parameter through which the output's old values are read.
  std::string before_ = "out";
  unsigned side_work_ = 0;
};

}  // namespace

TiledKernel generate(std::uint64_t seed, unsigned fewest_groups) {
  Draft draft(seed);
  KernelWriter(draft, fewest_groups).write();
  return {draft.finish(), draft.features};
}

}  // namespace galvan::test::tiled
