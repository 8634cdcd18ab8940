#pragma once

#include <string>

#include "drivers/gpu/program.h"
#include "drivers/hip/context.h"

namespace galvan::driver::hip {

class CodeObject final : public gpu::BlockProgram {
 public:
  CodeObject(SharedContext context, const CompiledKernel& kernel, const LaunchFacts& facts);
  ~CodeObject() override;

  gpu::LaunchPlan plan(const Extent& groups, const Extent& block) const override;

 private:
  SharedContext context_;
  /// HIP keeps pointing to these bytes.
  const std::string image_;
  gpu::ModuleHandle module_ = nullptr;
  gpu::FunctionHandle function_ = nullptr;
};

}  // namespace galvan::driver::hip
