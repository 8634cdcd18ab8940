#include "generated/tiled/side_work.h"

#include "generated/tiled/factor.h"
#include "generated/tiled/positions.h"

namespace galvan::test::tiled {
namespace {

/// Fused groups share some of these values, and not others.
std::string any_value(Draft& draft) {
  return draft.random.pick({"t", "gx + t", "gy * 3 + t", "extra", "gx * gy + lane", "words[t]", "gx", "gy"});
}

void use_private_array(Draft& draft) {
  const std::string array = draft.new_name("own");
  draft.line("uint ", array, "[8];");
  draft.line("for (uint i = 0; i < 8; ++i) ", array, "[i] = i * (", any_value(draft), ");");
  for (unsigned left = draft.random.between(1, 3); left > 0; --left) {
    const std::string read = any_value(draft);
    draft.line("extra += ", array, "[(", read, ") % 8];");
    const std::string written = any_value(draft);
    const std::string guard = draft.random.percent(30) ? join("if (", group_condition(draft), ") ") : "";
    draft.line(guard, array, "[(", written, ") % 8] += ", any_value(draft), ';');
  }
  draft.line("extra += ", array, "[words[t] % 8];");
}

void exchange(Draft& draft, TileMemory& memory) {
  const unsigned mark = memory.mark();
  const unsigned threads = draft.threads();
  const std::string tile = memory.allocate({"uint", "bbbb"}, 2 * threads);
  draft.line(tile, "[t] = ", any_value(draft), ';');
  draft.line(tile, "[t + ", threads, "] = ", any_value(draft), ';');
  for (unsigned left = draft.random.between(1, 3); left > 0; --left) {
    draft.line(barrier);
    const std::string read = draft.random.pick({"t + 1", "t * 2 + 1", "t + gx", "words[t]", "gy", "t / 2"});
    draft.line("extra = extra * 5 + ", tile, "[(", read, ") % ", draft.random.between(1, 2) * threads, "];");
    draft.line(barrier);
    if (left == 1) break;
    const std::string guard =
        draft.random.pick({"true", "true", "t % 3 == 0", "sg == 0", "gx % 2 == 0", "t < gy"});
    const std::string written = draft.random.pick({"t", "t * 2", "t ^ 1", "t ^ (gx & 7)"});
    const std::string update = draft.random.pick({"=", "=", "+="});
    draft.line("if (", guard, ") ", tile, '[', written, "] ", update, ' ', any_value(draft), ';');
  }
  memory.release(mark);
}

void exchange_in_buffer(Draft& draft) {
  const std::string buffer = draft.new_name("scratch");
  const unsigned threads = draft.threads();
  draft.add_parameter("device uint* " + buffer, {"output", buffer, "bbbb", draft.group_count() * threads});
  draft.line(buffer, "[group * ", threads, " + t] += ", any_value(draft), ';');
  draft.line("threadgroup_barrier(mem_flags::mem_device);");
  draft.line("extra ^= ", buffer, "[group * ", threads, " + (t + 33) % ", threads, "];");
}

void update_once_per_row(Draft& draft) {
  const std::string buffer = draft.new_name("rows");
  draft.add_parameter("device uint* " + buffer,
                      {"output", buffer, "bbbb", draft.groups[1] * draft.groups[2]});
  draft.line("if (position.x == ", draft.random.below(3), " && t == 1) ", buffer,
             "[gz * grid.y + position.y] += 7;");
}

void count_atomically(Draft& draft) {
  const std::string buffer = draft.new_name("counter");
  draft.add_parameter("device atomic_uint* " + buffer, {"output", buffer, "0000", 1});
  draft.line("if (t == 0) atomic_fetch_add_explicit(", buffer, ", 1, memory_order_relaxed);");
}

/// The old value has no use but to pass the branch, or the loop.
void overwrite_conditionally(Draft& draft) {
  const std::string value = draft.new_name("passing");
  draft.line("uint ", value, " = words[(", any_value(draft), ") % ", Draft::word_count, "];");
  const bool is_loop = draft.random.percent(40);
  if (is_loop) draft.line("for (uint i = 0; i < (", any_value(draft), ") % 4; ++i) {");
  draft.line("if (", is_loop ? "words[i + t] % 2 == 0" : group_condition(draft), ") {");
  draft.line(value, " = 1000 / (words[(", any_value(draft), ") % ", Draft::word_count, "] % 8 + 1);");
  if (is_loop) draft.line("break;");
  draft.line('}');
  if (is_loop) draft.line('}');
  draft.line("extra += ", value, ';');
}

void switch_by_group(Draft& draft) {
  draft.line("switch ((", draft.random.pick({"gx", "gy", "gx + gy"}), ") % 5) {");
  draft.line("case 0: extra += words[t];");
  draft.line("case 1: extra ^= words[t + 1]; break;");
  draft.line("case 3: for (uint i = 0; i < (", any_value(draft),
             ") % 4; ++i) extra = extra * 3 + words[i]; break;");
  draft.line('}');
}

}  // namespace

void write_side_work(Draft& draft, TileMemory& memory) {
  const bool is_guarded = draft.has("guarded-side-work", 30);
  if (is_guarded) draft.line("if (", group_condition(draft), ") {");
  const std::string kind = draft.has("atomics", 4)
                               ? "atomics"
                               : draft.choose({"private-array", "private-array", "exchange", "exchange",
                                               "exchange", "buffer-exchange", "once-per-row", "grid-sizes",
                                               "simd-sum", "switch", "overwrite", "overwrite"});
  if (kind == "atomics") count_atomically(draft);
  if (kind == "private-array") use_private_array(draft);
  if (kind == "exchange") exchange(draft, memory);
  if (kind == "buffer-exchange") exchange_in_buffer(draft);
  if (kind == "once-per-row") update_once_per_row(draft);
  if (kind == "overwrite") overwrite_conditionally(draft);
  if (kind == "switch") switch_by_group(draft);
  if (kind == "simd-sum") draft.line("extra += simd_sum(", any_value(draft), ");");
  if (kind == "grid-sizes") {
    draft.line(
        "for (uint i = 0; i < 3; ++i) extra = ((extra * 31 + grid[i]) * 31 + grid_threads[i]) * 31 + "
        "in_grid[i];");
  }
  if (is_guarded) draft.line('}');
}

}  // namespace galvan::test::tiled
