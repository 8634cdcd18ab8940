#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "galvan/queue.h"

namespace galvan {

namespace detail {
class OwnedLaunch;
}

/// A launch that is bound once, for `Queue::dispatch` to run any number of times. Each part is checked when
/// it is set, and may be set again between runs: work that is already queued keeps what it was given. A part
/// that does not fit is an `invalid_dispatch` error, and changes nothing.
///
/// It keeps its buffers alive. Unlike a handle it is a value: a copy is a launch of its own, and only one
/// thread at a time may change or dispatch it.
class GALVAN_API BoundLaunch {
 public:
  /// With no arguments and no grid yet.
  explicit BoundLaunch(const Pipeline& pipeline);
  /// What `Queue::dispatch_threads` would run.
  BoundLaunch(const Pipeline& pipeline, ArgumentList arguments, Size threads, Size threadgroup,
              const DispatchOptions& options = {});
  BoundLaunch(const BoundLaunch& other);
  BoundLaunch& operator=(const BoundLaunch& other);
  ~BoundLaunch();

  const Pipeline& pipeline() const;

  /// `position` counts the parameters of `Pipeline::signature`. The parameter points `offset` bytes into the
  /// buffer. Unlike with a slice, the kernel may reach back from there, as in Metal.
  void bind(std::size_t position, const Buffer& buffer, std::size_t offset = 0);
  void bind(std::size_t position, const Number& number);
  void bind(std::size_t position, ThreadgroupMemory memory);
  void bind(std::size_t position, const Texture& texture);
  void bind(std::size_t position, NullTexture none);
  void bind(std::size_t position, const Sampler& sampler);
  /// They are copied now.
  void bind_bytes(std::size_t position, std::span<const std::byte> bytes);
  /// As in `DispatchOptions`.
  void set_label(std::string_view label);
  void set_indirect_buffers(std::vector<Buffer> buffers);
  /// Lets go of all buffers and textures, indirect ones too. Their parameters then have no argument.
  void unbind_buffers();

  /// As in `Queue::dispatch_threads` and `Queue::dispatch_threadgroups`.
  void set_threads(Size threads, Size threadgroup);
  void set_threadgroups(Size threadgroups, Size threadgroup);

  /// Tells the sanitizer what any buffer for this parameter holds when a run starts.
  void set_contents(std::size_t position, BufferContents contents);

 private:
  friend class Queue;
  std::unique_ptr<detail::OwnedLaunch> state_;
};

}  // namespace galvan
