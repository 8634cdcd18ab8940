#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "drivers/cuda/context.h"
#include "drivers/gpu/queue.h"

namespace galvan::driver::cuda {

/// Commands as a CUDA graph: a chain of nodes.
class Graph final : public gpu::StreamSequence {
 public:
  Graph(SharedContext context, std::span<const Command> commands);
  ~Graph() override;

  void launch(StreamHandle stream) const override;

 private:
  SharedContext context_;
  /// The inline bytes that kernels do not take by value.
  std::vector<std::unique_ptr<Memory>> staged_;
  /// CUDA's graphs are not safe to share between threads.
  mutable std::mutex mutex_;
  GraphExecHandle handle_ = nullptr;
};

}  // namespace galvan::driver::cuda
