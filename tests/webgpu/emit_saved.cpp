// Writes the browser's form of each saved kernel's WGSL into the current folder, for test_tint.py.

#include <gtest/gtest.h>

#include <fstream>
#include <iostream>

#include "support/refusals.h"
#include "support/saved_kernels.h"

namespace galvan::test {
namespace {

TEST(SavedKernels, BecomeWgslOrAreRefused) {
  std::size_t written = 0;
  std::size_t refused = 0;
  for (const SavedKernel& saved : saved_kernels()) {
    try {
      const std::string code = saved.library().emit(saved.kernel, "wgsl", saved.constants);
      std::ofstream(saved.name + ".wgsl") << code;
      ++written;
    } catch (const Error& error) {
      std::cout << saved.name << ": " << error.what() << '\n';
      EXPECT_TRUE(is_refusal(error)) << saved.name;
      ++refused;
    }
  }
  std::cout << written << " kernels became WGSL, and " << refused << " did not\n";
  EXPECT_TRUE(enough_are_right(written, refused));
}

}  // namespace
}  // namespace galvan::test
