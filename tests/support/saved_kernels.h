#pragma once

#include <string>
#include <vector>

#include "galvan/error.h"
#include "galvan/library.h"

/// The kernel tests leave what they compile in the folder that SAVED_KERNELS names. The tests of a target
/// that cannot run here take their kernels from there. In CMake they call `galvan_use_saved_kernels`.
namespace galvan::test {

struct SavedKernel {
  /// Of the test that compiled it. Once saved, it ends in a number that tells that test's kernels apart.
  std::string name;
  std::string source;
  /// Its `defines` and `math` are saved.
  CompileOptions options;
  std::string kernel;
  Constants constants;

  Library library() const { return Library::from_source(source, options, "test.metal"); }
};

/// Does nothing unless SAVED_KERNELS is set.
void save_kernel(const SavedKernel& kernel);

/// By name. Throws if there are none.
std::vector<SavedKernel> saved_kernels();

}  // namespace galvan::test
