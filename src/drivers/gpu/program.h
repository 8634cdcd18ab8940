#pragma once

#include "drivers/driver.h"
#include "drivers/gpu/api.h"
#include "model/gpu_abi.h"

namespace galvan::driver::gpu {

/// What a vendor decides about a launch.
struct LaunchPlan {
  FunctionHandle function;
  /// The most blocks that one call takes.
  Extent max_grid;
  /// As in LaunchHeader.
  Extent look_ahead{};
};

/// Loaded code that is launched as model/gpu_abi.h says.
class BlockProgram : public Program {
 public:
  BlockProgram(const CompiledKernel& kernel, const LaunchFacts& facts)
      : layout_(lay_out_parameters(kernel.signature, kernel.embedded_arguments)),
        has_group_shape_(block_has_group_shape(facts)) {}

  const ParameterLayout& layout() const { return layout_; }

  Extent block_for(const Extent& group_size) const {
    return has_group_shape_ ? group_size : Extent{group_size[0] * group_size[1] * group_size[2], 1, 1};
  }

  virtual LaunchPlan plan(const Extent& groups, const Extent& block) const = 0;

 private:
  ParameterLayout layout_;
  bool has_group_shape_;
};

}  // namespace galvan::driver::gpu
