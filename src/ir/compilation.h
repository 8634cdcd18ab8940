#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/ValueHandle.h>

#include <memory>
#include <string>
#include <vector>

#include "abi/compiled_kernel.h"
#include "ir/kernel.h"
#include "ir/pass_runner.h"
#include "ir/tiling/budget.h"
#include "model/launch.h"

namespace galvan::ir {

struct BackEnd;
class Notes;
struct Step;

/// A kernel on its way through a back end, with all that one pass leaves for another. A back end derives from
/// this to keep more.
class Compilation {
 public:
  struct Input {
    const BackEnd& back_end;
    Kernel kernel;
    Target target;
    LaunchFacts facts;
    CodeFormat format;
  };

  explicit Compilation(Input input);
  virtual ~Compilation();

  llvm::Module& module() const { return *kernel.module; }
  llvm::Function& entry() const { return *kernel.entry; }
  /// The entry, and the pieces that have been cut out of it.
  llvm::SmallVector<llvm::Function*> functions() const;

  /// Runs the step if it is wanted. A pass may run others through this.
  ///
  /// With `verifies`, an unmet need or malformed IR is an `internal` error. If GALVAN_DUMP_IR is `all`, or
  /// has the step among its comma-separated names, `print` goes to standard error afterwards.
  void run(const Step& step);

  /// Gives the entry the kernel's name, and fills in `compiled`. The steps must have run.
  void emit();

  /// They use a generic cost model until the module has been retargeted.
  PassRunner& llvm_passes();
  void retarget();
  bool is_retargeted() const { return is_retargeted_; }

  /// For the passes of ir/tiling.
  virtual tiling::Budget tile_budget() const { return {}; }

  /// Hands `notes` all that passes read besides the module, to be printed or read back.
  virtual void carry(Notes& notes);
  /// The notes and the module, which galvan-opt can read.
  std::string print();

  const BackEnd& back_end;
  Kernel kernel;
  const Target target;
  LaunchFacts facts;
  const CodeFormat format;
  /// Null for a back end that has no target in LLVM.
  std::unique_ptr<llvm::TargetMachine> machine;
  std::vector<llvm::WeakVH> pieces;
  CompiledKernel compiled;

  bool verifies = is_verifying();
  /// Steps that are left out, to find the one that is at fault.
  std::vector<std::string> skipped;

 private:
  bool is_retargeted_ = false;
  std::unique_ptr<PassRunner> llvm_passes_;
};

}  // namespace galvan::ir
