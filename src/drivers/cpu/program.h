#pragma once

#include <memory>

#include "drivers/driver.h"
#include "model/cpu_abi.h"

namespace llvm {
class SectionMemoryManager;
}

namespace galvan::driver::cpu {

/// A kernel's object file, linked into this process for as long as this object lives.
class NativeProgram final : public Program {
 public:
  NativeProgram(const CompiledKernel& kernel, const LaunchFacts& facts);
  ~NativeProgram() override;

  CpuEntry entry() const { return entry_; }
  /// The size of the frames of one group's simdgroups.
  std::uint64_t frame_bytes(const Extent& group_size) const;

 private:
  std::unique_ptr<llvm::SectionMemoryManager> sections_;
  CpuEntry entry_ = nullptr;
  std::uint64_t simdgroup_frame_bytes_;
  bool lanes_in_one_row_;
};

}  // namespace galvan::driver::cpu
