#pragma once

#include <span>
#include <string>
#include <vector>

#include "generated/tiled/generator.h"

/// The environment changes how tiled kernels run:
///
///     TILED_GROUPS  the fewest groups in a grid; by default enough for the device to fuse them
///     TILED_SAVE    a folder in which the kernels are saved, in place of running them
///
/// GENERATED_DEVICES and GENERATED_FAILURES are as in generated_test.cpp, whose GENERATED_FILE runs a saved
/// kernel.
namespace galvan::test::tiled {

std::string setting(const char* name, const std::string& fallback = "");

std::vector<std::string> device_names();
unsigned fewest_groups(const std::string& device);

/// Fails the current test for each kernel whose results on the device are not the oracle's, and saves it.
void expect_agreement(std::span<const TiledKernel> kernels, const std::string& device);

}  // namespace galvan::test::tiled
