#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "execution/memory.h"
#include "galvan/pipeline.h"
#include "galvan/queue.h"
#include "galvan/shared_event.h"

/// What encoders write and a queue runs. The command buffer keeps all that they point to alive.
namespace galvan::metal_api {

struct Kernel {
  Pipeline pipeline;
  std::string label;
  std::uint32_t max_threads;
  bool needs_whole_simdgroups = false;
  /// Of `pipeline`.
  std::span<const Parameter> parameters;
};

struct Image {
  Texture texture;
  /// As `MTLTextureUsage`.
  unsigned long usage;
};

/// With no memory, the extent is a part of `CommandList::bytes` or the size of threadgroup memory.
struct Binding {
  Extent extent;
  /// Of the parameter's pointer in a buffer, all of which the kernel may reach.
  std::size_t offset = 0;
  const Image* image = nullptr;
  const Sampler* sampler = nullptr;

  bool operator==(const Binding&) const = default;
};

struct FenceState;
struct CommandList;

struct BeginPass {
  bool is_concurrent = false;
};
struct EndPass {};
/// The commands that follow have this place in `CommandList::labels`.
struct UseLabel {
  std::size_t label;
};
struct Dispatch {
  const Kernel* kernel;
  /// In `CommandList::arguments`, where each parameter has one.
  std::size_t first_argument;
  Size extents;
  Size threadgroup;
  bool counts_groups;
  /// Of an indirect dispatch.
  Extent counts;
};
struct Copy {
  Extent from;
  Extent to;
};
struct Fill {
  Extent to;
  std::uint8_t value;
};
/// With no memory it is for all.
struct Barrier {
  Extent scope;
};
/// The pass's dispatches may follow pointers to it.
struct UseMemory {
  Extent extent;
};
struct UseFence {
  FenceState* fence;
  bool is_update;
};
struct UseEvent {
  const SharedEvent* event;
  std::uint64_t value;
  bool is_signal;
};
/// Commands that the program may still change. They are encoded when their turn comes.
struct Deferred {
  std::function<void(CommandList&)> encode;
};

using Command = std::variant<BeginPass, EndPass, UseLabel, Dispatch, Copy, Fill, Barrier, UseMemory, UseFence,
                             UseEvent, Deferred>;

struct CommandList {
  void clear();

  std::vector<Command> commands;
  std::vector<Binding> arguments;
  std::vector<std::byte> bytes;
  std::vector<std::string> labels;
};

/// What an encoder has been given for its next dispatch. Each call ends the process at a misuse, as a Mac's
/// validation layer does.
class ArgumentTable {
 public:
  static constexpr std::size_t max_buffers = 31;

  void set_kernel(const Kernel* kernel) { kernel_ = kernel; }
  /// With no memory it unbinds.
  void set_buffer(const Extent& whole, std::size_t offset, std::size_t index);
  void set_offset(std::size_t offset, std::size_t index);
  void set_bytes(CommandList& list, const void* bytes, std::size_t size, std::size_t index);
  void set_threadgroup_memory(std::size_t size, std::size_t index);
  /// With no image it binds the null texture.
  void set_texture(const Extent& extent, const Image* image, std::size_t index);
  void set_sampler(const Sampler* sampler, std::size_t index);
  void inherit_buffers(const ArgumentTable& other) { buffers_ = other.buffers_; }
  void inherit_kernel(const ArgumentTable& other) { kernel_ = other.kernel_; }

  /// An empty grid adds nothing.
  void add_dispatch(CommandList& list, Size extents, Size threadgroup, bool counts_groups,
                    const Extent& counts = {}) const;

 private:
  Binding memory_for(CommandList& list, std::size_t position) const;
  Binding texture_or_sampler_for(std::size_t position) const;
  [[noreturn]] void reject(const std::string& reason) const;

  const Kernel* kernel_ = nullptr;
  std::array<Binding, max_buffers> buffers_{};
  std::array<std::size_t, max_buffers> threadgroup_bytes_{};
  std::map<std::size_t, Binding> textures_;
  std::map<std::size_t, const Sampler*> samplers_;
};

}  // namespace galvan::metal_api
