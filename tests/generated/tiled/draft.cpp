#include "generated/tiled/draft.h"

#include <cstring>
#include <stdexcept>

namespace galvan::test::tiled {
namespace {

constexpr unsigned most_launch_values = 64;

/// Each keeps a loop's iterations from merging. Few kernels would have none by chance.
const std::set<std::string> obstacles = {
    "atomics",          "bounds-test",       "branch-in-loop",   "carried",
    "early-break",      "loop-not-unrolled", "no-unroll-hint",   "refilled-in-part",
    "shuffled",         "skipped-steps",     "three-simdgroups", "unshared-factors",
    "values-over-keys", "zero-barrier-fill", "zero-once",        "zero-then-fill"};

}  // namespace

Draft::Draft(std::uint64_t seed) : random(seed) {
  kernel_.name = join("tiled_", seed);
  avoids_obstacles_ = has("no-obstacles", 45);
  const std::string kind = has("inline-bytes", 60) ? "bytes" : "input";
  const std::string form =
      random.pick({"constant Values&", "constant Values&", "constant Values*", "device const Values*"});
  launch_access_ = form.ends_with('&') ? "values.at[" : "values->at[";
  add_parameter(form + " values", {kind, "values", "bbbb", most_launch_values});
  launch_bytes_ = kernel_.initial_bytes("values");
  add_parameter("device const uint* words", {"input", "words", "bbbb", word_count});
}

bool Draft::has(const std::string& feature, unsigned percent) {
  if (!random.percent(percent) || (avoids_obstacles_ && obstacles.contains(feature))) return false;
  features.insert(feature);
  return true;
}

std::string Draft::choose(std::initializer_list<const char*> choices) {
  const std::string feature = random.pick(choices);
  return !feature.empty() && has(feature, 100) ? feature : "";
}

void Draft::repeat(const std::string& counter, unsigned end) {
  if (!has("no-unroll-hint", 2)) line("#pragma clang loop unroll(full)");
  line("for (uint ", counter, " = 0; ", counter, " < ", end, "; ++", counter, ") {");
}

void Draft::add_line(const std::string& text) {
  if (text.starts_with('}')) --depth_;
  body_ += std::string(2 * depth_, ' ') + text + '\n';
  if (text.ends_with('{')) ++depth_;
}

void Draft::add_parameter(const std::string& declaration, const Binding& binding) {
  parameters_ += "    " + declaration + ",\n";
  kernel_.bindings.push_back(binding);
}

std::string Draft::launch_value(unsigned value) {
  if (launch_values_ == most_launch_values) throw std::logic_error("too many launch values");
  std::uint32_t word = 0;
  std::memcpy(&word, &launch_bytes_[sizeof word * launch_values_], sizeof word);
  return join('(', launch_access_, launch_values_++, "] ^ ", word ^ value, "u /* ", value, " */)");
}

GeneratedKernel Draft::finish() {
  kernel_.launch.group = group_size;
  for (unsigned axis = 0; axis < 3; ++axis) kernel_.launch.threads[axis] = groups[axis] * group_size[axis];
  kernel_.source =
      join(includes_, "namespace ", kernel_.name, " {\nstruct Values { uint at[", most_launch_values,
           "]; };\nkernel void k(\n", parameters_,
           R"(    uint3 position [[threadgroup_position_in_grid]], uint3 grid [[threadgroups_per_grid]],
    uint3 in_grid [[thread_position_in_grid]], uint3 grid_threads [[threads_per_grid]],
    uint3 in_group [[thread_position_in_threadgroup]], uint3 size [[threads_per_threadgroup]],
    uint index [[thread_index_in_threadgroup]], uint sg [[simdgroup_index_in_threadgroup]],
    uint lane [[thread_index_in_simdgroup]]) {
)",
           declarations_, body_, "}\n}\n");
  return kernel_;
}

}  // namespace galvan::test::tiled
