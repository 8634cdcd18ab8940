#include "codegen/gpu/pass_limits.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <array>

namespace galvan::gpu {
namespace {

struct Size {
  std::size_t blocks = 0;
  std::size_t addresses = 0;
  /// Instructions that give a 16-bit float.
  std::size_t halves = 0;
  /// The most in one block.
  std::size_t stores = 0;
  std::size_t phis = 0;
};

struct Limit {
  const char* pass;
  std::size_t Size::* measure;
  std::size_t most;
};

// Each limit is about where the pass starts to take as long as all the others.
constexpr std::array limits = {
    Limit{"codegenprepare", &Size::blocks, 192},
    Limit{"si-opt-vgpr-liverange", &Size::blocks, 192},
    Limit{"si-form-memory-clauses", &Size::blocks, 512},
    Limit{"GVNPass", &Size::blocks, 512},
    Limit{"InstCombinePass", &Size::blocks, 1536},
    Limit{"slsr", &Size::addresses, 256},
    Limit{"load-store-vectorizer", &Size::stores, 512},
    Limit{"SLPVectorizerPass", &Size::halves, 2048},
    Limit{"DSEPass", &Size::stores, 128},
    Limit{"AMDGPUPromoteKernelArgumentsPass", &Size::stores, 128},
    // This one gives each access a pointer of its own, for which such a loop has no registers left.
    Limit{"Loop Strength Reduction", &Size::phis, 96},
};

Size size_of(const llvm::Function& function) {
  Size size{.blocks = function.size()};
  for (const llvm::BasicBlock& block : function) {
    size.addresses += llvm::count_if(block, llvm::IsaPred<llvm::GetElementPtrInst>);
    size.halves +=
        llvm::count_if(block, [](const llvm::Instruction& each) { return each.getType()->is16bitFPTy(); });
    size.stores = std::max<std::size_t>(size.stores, llvm::count_if(block, llvm::IsaPred<llvm::StoreInst>));
    size.phis = std::max<std::size_t>(size.phis, llvm::range_size(block.phis()));
  }
  return size;
}

}  // namespace

PassLimits::PassLimits(llvm::LLVMContext& context) : context_(context), previous_(context.getOptPassGate()) {
  context.setOptPassGate(*this);
}

PassLimits::~PassLimits() {
  context_.setOptPassGate(previous_);
}

void PassLimits::update(const llvm::Function& function) {
  const Size size = size_of(function);
  skipped_.clear();
  for (const auto& [pass, measure, most] : limits) {
    if (size.*measure > most) skipped_.emplace_back(pass);
  }
}

}  // namespace galvan::gpu
