#pragma once

#include <cstdint>
#include <span>

namespace galvan::ir {

struct Kernel;

/// Replaces the entry's loads of each texture's and sampler's form by its value in `LaunchFacts::forms`. The
/// library's code for all other formats and modes then folds away. The entry is as the front end made it.
void specialize_textures(Kernel& kernel, std::span<const std::uint32_t> forms);

/// Makes the entry read each texture's and sampler's description through its own parameter, so that an unused
/// one has no uses. The kernel cannot run afterwards.
void attribute_table_loads(Kernel& kernel);

}  // namespace galvan::ir
