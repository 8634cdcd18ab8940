#pragma once

#include <cstdint>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "generated/kernel.h"
#include "generated/random.h"

namespace galvan::test::tiled {

template <typename... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// The type of a tile's elements.
struct Scalar {
  std::string name;
  /// As in `Binding`.
  std::string element;

  unsigned size() const { return element.size(); }
};

/// No loop runs more often.
inline constexpr unsigned most_steps = 9;

/// A kernel that is being written. Its code may use these names:
///
///     t, sg, lane  the thread's place in its group
///     gx, gy, gz   the group's tile of the output
///     group        a number of the group's own
///     sum          the simdgroup's matrices of the output, `down` by `across`
///     extra        a word of the thread's own, which ends up in an output
///     words        random words, `word_count` of them
class Draft {
 public:
  static constexpr unsigned word_count = 256;

  explicit Draft(std::uint64_t seed);

  /// Draws whether the kernel has the feature, and notes that.
  bool has(const std::string& feature, unsigned percent);
  /// Draws one feature of several, and notes it. It may also give none, which is empty.
  std::string choose(std::initializer_list<const char*> choices);

  template <typename... Parts>
  void line(const Parts&... parts) {
    add_line(join(parts...));
  }
  /// Starts a loop from 0, which the compiler mostly has to unroll.
  void repeat(const std::string& counter, unsigned end);
  std::string new_name(const std::string& stem) { return join(stem, names_++); }

  void add_parameter(const std::string& declaration, const Binding& binding);
  /// An expression that has this value, which the compiler cannot know.
  std::string launch_value(unsigned value);
  /// Puts a declaration in front of all code.
  void declare(const std::string& declaration) { declarations_ += "  " + declaration + '\n'; }
  void include(const std::string& header) { includes_ += "#include <" + header + ">\n"; }
  GeneratedKernel finish();

  unsigned threads() const { return 32 * simdgroups_down * simdgroups_across; }
  unsigned rows() const { return 8 * simdgroups_down * down; }
  unsigned columns() const { return 8 * simdgroups_across * across; }
  /// No sum of `gx`, `gy` and `gz` reaches this.
  unsigned origin_count() const { return tiles_across + tiles_down + groups[2] + 4; }
  unsigned group_count() const { return groups[0] * groups[1] * groups[2]; }

  Random random;
  std::set<std::string> features;
  unsigned simdgroups_down = 1;
  unsigned simdgroups_across = 1;
  unsigned down = 1;
  unsigned across = 1;
  std::array<std::uint32_t, 3> group_size{};
  std::array<std::uint32_t, 3> groups{};
  /// `gx` and `gy` stay below these.
  unsigned tiles_across = 0;
  unsigned tiles_down = 0;

 private:
  void add_line(const std::string& text);

  GeneratedKernel kernel_;
  std::string includes_;
  std::string parameters_;
  std::string declarations_;
  std::string body_;
  /// What `launch_value` reads: random bytes, from which a literal makes the value.
  std::string launch_bytes_;
  std::string launch_access_;
  bool avoids_obstacles_ = false;
  unsigned launch_values_ = 0;
  unsigned names_ = 0;
  unsigned depth_ = 1;
};

}  // namespace galvan::test::tiled
