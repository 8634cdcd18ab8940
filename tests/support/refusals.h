#pragma once

#include <gtest/gtest.h>

#include <cstddef>

#include "galvan/error.h"

/// WebGPU cannot express all of Metal. A test of what it refuses is skipped, but only a few may be.
namespace galvan::test {

/// Whether WebGPU has turned down a valid kernel in the proper way, which is with the line.
bool is_refusal(const Error& error);

/// Ends the current test as skipped, from any depth.
[[noreturn]] void skip_as_refused(const Error& error);

/// At least nine in ten must have been right.
testing::AssertionResult enough_are_right(std::size_t right, std::size_t refused);

/// Applies `enough_are_right` to the tests that have run on WebGPU.
class RefusalCount : public testing::Environment {
 public:
  void TearDown() override;
};

}  // namespace galvan::test
