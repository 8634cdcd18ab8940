#include "ir/transforms/unroll_hints.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <string>

#include "ir/analysis/loop_analyses.h"
#include "ir/analysis/used_primitives.h"
#include "ir/kernel.h"

namespace galvan::ir {
namespace {

constexpr std::uint64_t max_full_rounds = 65'536;
constexpr std::uint64_t max_nested_copies = 1024;
/// More copies of a body this long spare next to nothing, unless they let matrix products merge.
constexpr std::uint64_t long_body = 500;
constexpr std::uint64_t max_copied_long_bodies = 5000;

class HintLimiter {
 public:
  HintLimiter(const Kernel& kernel, bool keeps_long_loops)
      : kernel_(kernel), keeps_long_loops_(keeps_long_loops), analyses_(*kernel.entry) {}

  void run() {
    for (llvm::Loop* loop : llvm::reverse(analyses_.loops)) limit(*loop);
  }

 private:
  /// What a loop and those in it come to.
  struct Nest {
    /// Beyond those that it has now.
    std::uint64_t added_instructions = 0;
    /// How often `unroll(full)` asks for its innermost body.
    std::uint64_t full_rounds = 1;
    /// How often it will be there.
    std::uint64_t copies = 1;
  };

  /// Inner loops come first, since they gain the most.
  Nest limit(llvm::Loop& loop) {
    Nest nest;
    for (llvm::Loop* child : loop) {
      const Nest inner = limit(*child);
      nest.added_instructions += inner.added_instructions;
      nest.full_rounds = std::max(nest.full_rounds, inner.full_rounds);
      nest.copies = std::max(nest.copies, inner.copies);
    }
    const bool is_full = llvm::getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full");
    const std::uint64_t count = llvm::getIntLoopAttribute(&loop, "llvm.loop.unroll.count");
    if (!is_full && count == 0 && !llvm::getBooleanLoopAttribute(&loop, "llvm.loop.unroll.enable"))
      return nest;

    const std::uint64_t rounds = known_rounds(loop);
    if (is_full) nest.full_rounds *= std::max<std::uint64_t>(rounds, 1);
    if (nest.full_rounds > max_full_rounds) {
      refuse(kernel_, *loop.getLoopLatch()->getTerminator(),
             "unroll(full) over more than " + std::to_string(max_full_rounds) + " rounds");
    }
    const std::uint64_t copies = count != 0 && (rounds == 0 || count < rounds) ? count : rounds;
    if (copies <= 1) return nest;
    std::uint64_t size = nest.added_instructions;
    for (const llvm::BasicBlock* block : loop.blocks()) size += block->size();
    const std::uint64_t added = size * (copies - 1);
    if (std::max(count, copies) > max_unrolled_copies || nest.copies * copies > max_nested_copies ||
        added > room_ ||
        (keeps_long_loops_ && size >= long_body && added > max_copied_long_bodies && !has_product(loop))) {
      loop.setLoopID(nullptr);
    } else {
      room_ -= added;
      nest.added_instructions += added;
      nest.copies *= copies;
    }
    return nest;
  }

  /// As LLVM's unroller counts them: by the earliest exit whose count is fixed. 0 if there is none.
  std::uint64_t known_rounds(const llvm::Loop& loop) {
    if (!loop.getLoopLatch()) return 0;
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitingBlocks(exits);
    unsigned least = 0;
    for (const llvm::BasicBlock* exit : exits) {
      const unsigned rounds = analyses_.evolution.getSmallConstantTripCount(&loop, exit);
      if (rounds != 0 && (least == 0 || rounds < least)) least = rounds;
    }
    return least;
  }

  const Kernel& kernel_;
  bool keeps_long_loops_;
  LoopAnalyses analyses_;
  std::uint64_t room_ = max_unrolled_instructions;
};

}  // namespace

void limit_unroll_hints(const Kernel& kernel, bool keeps_long_loops) {
  const auto has_hints = [](const llvm::BasicBlock& block) {
    return block.getTerminator()->hasMetadata(llvm::LLVMContext::MD_loop);
  };
  if (llvm::any_of(*kernel.entry, has_hints)) HintLimiter(kernel, keeps_long_loops).run();
}

}  // namespace galvan::ir
