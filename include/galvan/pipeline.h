#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "galvan/device.h"
#include "galvan/library.h"
#include "galvan/sanitizer.h"

namespace galvan {

namespace detail {
class PipelineState;
}

struct PipelineOptions {
  Constants constants;
  /// Runs the kernel on the checking executor, one thread at a time. GALVAN_SANITIZE=1 does so for all.
  bool sanitize = false;
  SanitizerOptions sanitizer;
};

/// One kernel, compiled for one device.
class GALVAN_API Pipeline : public detail::Handle<detail::PipelineState> {
 public:
  Pipeline(const Device& device, const Library& library, std::string_view kernel,
           const PipelineOptions& options = {});

  Device device() const;
  /// Holds only the parameters that the function constants leave switched on.
  const Signature& signature() const;
  /// Whether the code, with these function constants, makes any use of the parameter at this position. The
  /// first call may compile.
  bool uses(std::size_t position) const;
  /// The library's, with those that instantiating this kernel has added.
  const std::vector<Diagnostic>& warnings() const;
  std::uint32_t max_threads_per_threadgroup() const;
  /// What the kernel's own threadgroup variables take. The rest of the device's limit is left for a launch.
  std::uint32_t static_threadgroup_memory_bytes() const;
  /// If so, each launch runs to its end inside the call that dispatches it.
  bool is_sanitized() const;
};

}  // namespace galvan
