#pragma once

#include <algorithm>
#include <vector>

#include "abi/gpu.h"
#include "drivers/driver.h"
#include "drivers/gpu/api.h"

namespace galvan::driver::gpu {

/// What a vendor decides about a launch.
struct LaunchPlan {
  FunctionHandle function;
  /// The most blocks that one call takes.
  Extent max_grid;
  /// As in LaunchHeader.
  Extent look_ahead{};
  /// The bits of `launch_control` that the code may be given.
  std::uint32_t controls = 0;
};

/// Loaded code that is launched as abi/gpu.h says.
class BlockProgram : public Program {
 public:
  BlockProgram(const CompiledKernel& kernel, const LaunchFacts& facts)
      : layout_(kernel.arguments),
        has_group_shape_(block_has_group_shape(facts)),
        needs_indirect_ranges_(std::ranges::any_of(
            kernel.write_sites,
            [](const WriteSite& site) { return site.parameters.empty() && site.variables.empty(); })),
        signature_(kernel.signature),
        write_sites_(kernel.write_sites) {}

  const ArgumentLayout& layout() const { return layout_; }

  /// It writes through a pointer whose origin is unknown.
  bool needs_indirect_ranges() const { return needs_indirect_ranges_; }

  Error stray_write_at(std::size_t site, std::string_view label, std::span<const std::uint64_t> sizes) const {
    return stray_write_error(signature_, label, write_sites_.at(site), sizes);
  }

  Extent block_for(const Extent& group_size) const {
    return has_group_shape_ ? group_size : Extent{group_size[0] * group_size[1] * group_size[2], 1, 1};
  }

  virtual LaunchPlan plan(const Extent& groups, const Extent& block) const = 0;

 private:
  ArgumentLayout layout_;
  bool has_group_shape_;
  bool needs_indirect_ranges_;
  Signature signature_;
  std::vector<WriteSite> write_sites_;
};

}  // namespace galvan::driver::gpu
