#pragma once

#include <functional>
#include <string>
#include <vector>

namespace galvan::latency {

struct Contender {
  std::string name;
  /// Does the work once, and returns the seconds that count.
  std::function<double()> measure;
  /// The contender that this one is set against, if that is present.
  std::string peer;
};

double seconds_for(const std::function<void()>& work);

/// Prints a table of medians. The contenders take turns, so that a change in the machine's speed meets all.
void compare(const std::string& title, const std::vector<Contender>& contenders, int rounds);

}  // namespace galvan::latency
