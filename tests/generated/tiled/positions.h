#pragma once

#include <string>

#include "generated/tiled/draft.h"

namespace galvan::test::tiled {

/// Chooses the group's shape and a grid of at least so many groups, and defines the names of positions.
void write_positions(Draft& draft, unsigned fewest_groups);

/// A test on which a group's threads agree, but neighbouring groups may not.
std::string group_condition(Draft& draft);

}  // namespace galvan::test::tiled
