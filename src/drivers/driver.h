#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "abi/compiled_kernel.h"
#include "abi/kernel_source.h"
#include "model/launch.h"

/// What the runtime needs from a device. The runtime has checked every range and launch before it calls, and
/// keeps what queued work uses alive until that work has ended. All of it may be called from any thread.
namespace galvan::driver {

struct DeviceInfo {
  std::string name;
  std::string architecture;
  /// The same for this device in every process and after a restart.
  std::string stable_id;
  std::uint64_t recommended_working_set = 0;
  std::uint64_t max_buffer_bytes = 0;
  /// A GPU interface that is emulated on the CPU.
  bool is_software = false;
  /// The back end has not run on real hardware, so `auto` tries a kernel on it first.
  bool needs_self_test = false;
};

class Memory {
 public:
  virtual ~Memory() = default;
  /// As kernels see it. A multiple of 256, unless the memory is wrapped.
  virtual std::uint64_t address() const = 0;
  /// Null unless the host can reach this memory directly.
  virtual std::byte* host_address() const = 0;
  /// Both return when the bytes have arrived, and wait for no queue.
  virtual void read(std::size_t offset, std::span<std::byte> bytes) const = 0;
  virtual void write(std::size_t offset, std::span<const std::byte> bytes) = 0;
};

/// Loaded code.
class Program {
 public:
  virtual ~Program() = default;
};

/// What a device's own compiler has made, and the limits that it found.
class SourceProgram : public Program {
 public:
  virtual std::uint32_t max_threads() const = 0;
  virtual std::uint32_t static_threadgroup_bytes() const = 0;
};

/// The `size` bytes from `offset` on of an allocation.
struct BufferArgument {
  const Memory* memory = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t allocated_bytes = 0;
  /// A kernel may also reach so many bytes before `offset`.
  std::uint64_t before = 0;

  std::uint64_t address() const { return memory->address() + offset; }
};

/// The queue copies them before `launch` returns.
struct BytesArgument {
  std::span<const std::byte> bytes;
};

/// A part of the group's threadgroup memory.
struct ThreadgroupArgument {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

using Argument = std::variant<BufferArgument, BytesArgument, ThreadgroupArgument>;

/// The bytes from its address on.
inline std::uint64_t size_of(const Argument& argument) {
  if (const auto* const buffer = std::get_if<BufferArgument>(&argument)) return buffer->size;
  if (const auto* const given = std::get_if<BytesArgument>(&argument)) return given->bytes.size();
  return std::get<ThreadgroupArgument>(argument).size;
}

/// Empty for the other kinds.
inline std::span<const std::byte> bytes_of(const Argument& argument) {
  const auto* const given = std::get_if<BytesArgument>(&argument);
  return given != nullptr ? given->bytes : std::span<const std::byte>();
}

/// Launches of one set may run side by side where they follow each other. A driver may ignore this.
struct Concurrency {
  /// 0 is none.
  std::uint64_t set = 0;
  /// Another of the set is to come.
  bool has_more = false;
};

struct Launch {
  Geometry geometry;
  /// One for each parameter of the compiled kernel.
  std::span<const Argument> arguments;
  /// Static and launch-sized together.
  std::uint32_t threadgroup_bytes = 0;
  /// What the kernel reaches through pointers stored in memory.
  std::span<const BufferArgument> indirect_memory;
  /// For errors.
  std::string_view label;
  Concurrency concurrency;
};

/// A call of `Queue::launch`, `copy` or `fill`, kept for later.
struct LaunchCommand {
  const Program* program;
  Launch launch;
};
struct CopyCommand {
  const Memory* from;
  std::size_t from_offset;
  Memory* to;
  std::size_t to_offset;
  std::size_t size;
};
struct FillCommand {
  Memory* memory;
  std::size_t offset;
  std::size_t size;
  std::byte value;
};
using Command = std::variant<LaunchCommand, CopyCommand, FillCommand>;

/// Commands that are run many times, perhaps on several queues at once. They, and all that they point to,
/// outlive this object. A device with a faster way than giving each again derives from it.
class Sequence {
 public:
  explicit Sequence(std::span<const Command> commands) : commands_(commands) {}
  virtual ~Sequence() = default;

  std::span<const Command> commands() const { return commands_; }

 private:
  std::span<const Command> commands_;
};

/// What went wrong with work, where that leaves the device usable.
struct Failure {
  std::exception_ptr error;
  /// The work was stopped on request. The wait that asked for it has thrown already.
  bool is_interruption = false;
};

Failure interruption();
Failure cut_short_by_fork();

/// A point in a queue.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool is_done() const = 0;
  /// Throws each time if the device or the queue is lost, and lets out what `poll_interrupt` throws.
  virtual void wait() const = 0;
  /// For an event that is done: gives the first failure before it, and forgets them all.
  virtual std::optional<Failure> take_failure() const { return std::nullopt; }
  /// Device time from `earlier`. Both are done, and of one device.
  virtual double seconds_since(const Event& earlier) const = 0;
};

/// Takes commands in order.
class CommandSink {
 public:
  virtual ~CommandSink() = default;
  virtual void launch(const Program& program, const Launch& launch) = 0;
  virtual void copy(const Memory& from, std::size_t from_offset, Memory& to, std::size_t to_offset,
                    std::size_t size) = 0;
  virtual void fill(Memory& memory, std::size_t offset, std::size_t size, std::byte value) = 0;
  /// `sequence` is from this device's `prepare`. By default its commands are given one by one.
  virtual void replay(const Sequence& sequence);

  void give(const Command& command);
};

/// Runs its work in order, apart from the caller. It never has to wait for the host: the runtime holds such
/// work back. Calls on one queue never overlap, except those that say so.
class Queue : public CommandSink {
 public:
  virtual std::shared_ptr<Event> record() = 0;
  /// Later work waits for `event`, which is of this device.
  virtual void wait_for(std::shared_ptr<Event> event) = 0;

  /// Waits for all work so far, if there is a quicker way than an event, and says whether it has and there is
  /// no failure to take. This call and the next two may overlap any.
  virtual bool try_synchronize() { return false; }
  /// For an adopted stream: there is a failure to take, though the work may not have ended.
  virtual bool shows_failure() { return false; }
  /// Makes all work so far end early, if the device can.
  virtual void stop_work() {}
};

/// Each is a `CodeDevice` or a `SourceDevice`.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  /// Zeroed memory.
  virtual std::unique_ptr<Memory> allocate(std::size_t size, bool host_visible) = 0;
  virtual std::unique_ptr<Queue> create_queue() = 0;
  /// There is at least one command.
  virtual std::unique_ptr<Sequence> prepare(std::span<const Command> commands) {
    return std::make_unique<Sequence>(commands);
  }

  /// Memory and a stream that stay the caller's. Null where the device cannot take them.
  virtual std::unique_ptr<Memory> wrap(void* /*address*/) { return nullptr; }
  virtual std::unique_ptr<Queue> adopt_cuda_stream(void* /*stream*/) { return nullptr; }
};

struct TileLimits {
  /// A smaller launch is not worth another compilation.
  std::uint32_t fewest_groups = 0;
  /// So many keep the device busy.
  std::uint32_t busy_groups = 0;
  std::uint32_t threadgroup_bytes = 0;
};

/// Runs the code that Galvan generates.
class CodeDevice : public Device {
 public:
  virtual Target target() const = 0;
  /// Of the facts that hold for a launch of `kernel`, those that this device's code makes use of.
  virtual LaunchFacts useful_facts(const CompiledKernel& kernel, const Geometry& geometry,
                                   const LaunchFacts& facts) const = 0;
  /// None if its code makes no use of `TileFacts`.
  virtual std::optional<TileLimits> tile_limits() const { return std::nullopt; }
  virtual std::unique_ptr<Program> load(const CompiledKernel& kernel, const LaunchFacts& facts) = 0;
};

/// Has a Metal compiler of its own.
class SourceDevice : public Device {
 public:
  virtual std::unique_ptr<SourceProgram> compile(const KernelSource& source) = 0;
};

/// A kind of device. Counting and opening throw `device_unavailable`, with the cause.
class Backend {
 public:
  virtual ~Backend() = default;
  /// The program runs where this back end is never used, so asking for it is as if it were not in the build.
  virtual bool is_ruled_out() const { return false; }
  /// False if it could offer only emulated GPUs. `auto` asks, so as not to start a library in vain.
  virtual bool may_have_hardware() const { return true; }
  virtual std::uint32_t device_count() = 0;
  virtual std::unique_ptr<Device> open(std::uint32_t index) = 0;
};

}  // namespace galvan::driver
