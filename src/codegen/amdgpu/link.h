#pragma once

#include <string>
#include <string_view>

#include "galvan/error.h"

namespace galvan::amdgpu {

/// Links an object file into the shared object that HIP loads, with lld in this process. Threads take turns,
/// so this is no work for contained::run. It makes no file, and leaves LLVM's options alone.
std::string link_code_object(std::string_view object_file, const SourceLocation& kernel);

}  // namespace galvan::amdgpu
