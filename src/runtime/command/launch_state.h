#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "drivers/driver.h"
#include "galvan/queue.h"
#include "runtime/activity/account.h"
#include "support/address_range.h"

namespace galvan::detail {

class PipelineState;

/// A launch's sizes, as they were given.
struct Grid {
  Size extents;
  Size threadgroup;
  bool counts_groups = false;

  bool operator==(const Grid&) const = default;
};

/// What the choice of code takes from the arguments. Each is as in LaunchFacts.
struct ArgumentFacts {
  bool aligned = true;
  bool distinct = true;
  bool small = true;
  std::uint32_t inline_arguments = 0;

  bool operator==(const ArgumentFacts&) const = default;
};

/// What runs a launch.
struct Code {
  /// The pipeline owns it. Null if the sanitizer runs the launch.
  const std::shared_ptr<const driver::Program>* program = nullptr;
  std::uint32_t static_threadgroup_bytes = 0;
  /// It is right for all launches with the same sizes and ArgumentFacts.
  bool is_reusable = true;
  /// The program takes a log behind the arguments.
  bool has_log = false;
  /// Only for code with `TileFacts`, whose static threadgroup memory is all that it needs.
  std::optional<Fusion> fusion;
};

/// A launch in the form that drivers take. All checks of launches are here: each part is checked as it is
/// set, and one that fails throws `invalid_dispatch` and changes nothing. It points to the pipeline, buffers
/// and bytes that it is given, and owns none of them.
class LaunchState {
 public:
  /// One for each parameter.
  struct Slot {
    const Parameter* parameter = nullptr;
    /// Null and empty unless the argument is a buffer or a texture.
    const Buffer* buffer = nullptr;
    AddressRange range;
    /// Of the parameter's pointer in `range`.
    std::size_t offset = 0;
    const Texture* texture = nullptr;
    /// From the parameter, in the form that the checks need. Up to `inline_capacity` bytes may be embedded.
    bool takes_data = false;
    bool is_threadgroup = false;
    bool is_writable = false;
    std::uint32_t inline_bit = 0;
    std::size_t alignment_mask = 0;
    std::size_t least_bytes = 0;
    std::size_t inline_capacity = 0;
    std::size_t threadgroup_bytes = 0;
    /// Of a texture's or a sampler's entry in the table.
    std::uint32_t table_offset = 0;
    /// The slot has an argument if this is the launch's generation.
    std::uint64_t generation = 0;
    std::array<std::byte, 8> number{};
    BufferContents contents = BufferContents::unknown;
  };

  explicit LaunchState(PipelineState& pipeline);
  LaunchState(const LaunchState&) = delete;
  LaunchState& operator=(const LaunchState&) = delete;

  void check_queue(const Device& device) const {
    if (device != device_) reject_queue(device);
  }
  void check_position(std::size_t position) const {
    if (position >= slots_.size()) reject_position(position);
  }
  /// For the buffer that an indirect launch reads its grid from.
  void check_counts(const Buffer& counts) const;

  void set_label(std::string_view label) { launch_.label = label; }
  void set_concurrency(driver::Concurrency concurrency) { launch_.concurrency = concurrency; }
  void set_grid(const Grid& grid) {
    if (grid != grid_) change_grid(grid);
  }
  void set_indirect_buffers(std::span<const Buffer> buffers) {
    if (!buffers.empty() || !indirect_buffers_.empty()) change_indirect_buffers(buffers);
  }
  /// Replaces all arguments. If it fails, some are left unbound.
  void bind_all(std::span<const Argument> arguments);
  void bind(std::size_t position, const Buffer& buffer, std::size_t offset = 0);
  void bind(std::size_t position, const Number& number);
  void bind(std::size_t position, std::span<const std::byte> bytes);
  void bind(std::size_t position, ThreadgroupMemory memory);
  void bind(std::size_t position, const Texture& texture);
  void bind(std::size_t position, NullTexture none);
  void bind(std::size_t position, SamplerId sampler);
  /// Gives it the argument that it has in `other`, a launch of the same pipeline.
  void bind_as_in(std::size_t position, const LaunchState& other);
  void unbind(std::size_t position);
  void set_contents(std::size_t position, BufferContents contents) { slots_[position].contents = contents; }
  /// For a copy of what the slot points to.
  void repoint(std::size_t position, const Buffer& buffer) { slots_[position].buffer = &buffer; }
  void repoint(std::size_t position, const Texture& texture) { slots_[position].texture = &texture; }
  void repoint(std::size_t position, std::span<const std::byte> bytes) {
    arguments_[position] = driver::BytesArgument{bytes};
  }

  /// What no one part shows: that none is missing, and that all threadgroup memory fits.
  void check_whole();
  /// Checks the whole and finds its code, as far as changes call for that. False if the grid is empty.
  bool prepare();

  const PipelineState& pipeline() const { return pipeline_; }
  const SharedAccount& account() const { return account_; }
  const std::optional<Grid>& grid() const { return grid_; }
  std::span<const Slot> slots() const { return slots_; }
  bool is_bound(const Slot& slot) const { return slot.generation == generation_; }
  std::span<const Buffer> indirect_buffers() const { return indirect_buffers_; }
  const ArgumentFacts& facts() const { return facts_; }
  /// As in LaunchFacts.
  const std::vector<std::uint32_t>& forms() const { return forms_; }
  const Code& code() const { return code_; }
  const driver::Launch& for_driver() const { return launch_; }

  /// Bound and indirect ones.
  template <typename Function>
  void for_each_buffer(Function visit) const {
    for (const Slot& slot : slots_) {
      if (slot.buffer != nullptr) visit(*slot.buffer);
    }
    for (const Buffer& buffer : indirect_buffers_) visit(buffer);
  }

 private:
  template <typename Reason>
  [[noreturn, gnu::noinline, gnu::cold]] void reject(Reason reason) const;
  [[noreturn]] void reject_queue(const Device& device) const;
  [[noreturn]] void reject_position(std::size_t position) const;
  template <typename Role>
  void check_device(const Buffer& buffer, Role role) const;
  [[noreturn]] void reject_kind(const Slot& slot, std::string_view given) const;
  void check_takes_data(const Slot& slot) const;
  void check_holds_reference(const Slot& slot, std::size_t size) const;
  void check_threadgroup(const Size& size) const;
  void report_odd_length(const Slot& slot, std::size_t bytes) const;
  Geometry geometry_of(const Grid& grid) const;
  void change_grid(const Grid& grid);
  void change_indirect_buffers(std::span<const Buffer> buffers);
  std::optional<std::size_t> position_of(const Argument& argument, std::size_t given) const;
  std::optional<std::size_t> position_of(const std::string& name) const;
  void take_bytes(std::size_t position, std::span<const std::byte> bytes);
  template <typename Entry>
  void set_entry(const Slot& slot, const Entry& entry);
  void mark_bound(Slot& slot);
  void place_threadgroup_memory(std::uint32_t static_bytes);
  void set_range(Slot& slot, AddressRange range, std::size_t offset = 0);
  void judge_ranges();
  bool find_code(const ArgumentFacts& facts);

  PipelineState& pipeline_;
  const Device& device_;
  const Signature& signature_;
  const SharedAccount& account_;
  std::optional<Grid> grid_;
  llvm::SmallVector<Slot, 0> slots_;
  /// The table of textures and samplers comes last, if the kernel has any.
  llvm::SmallVector<driver::Argument, 0> arguments_;
  std::vector<std::byte> table_;
  std::vector<std::uint32_t> forms_;
  std::span<const Buffer> indirect_buffers_;
  llvm::SmallVector<driver::BufferArgument, 0> indirect_memory_;
  /// Raising it unbinds all slots at once.
  std::uint64_t generation_ = 1;
  std::size_t unbound_count_;
  /// What the ranges alone allow, unless one has changed. Its inline arguments are always up to date.
  ArgumentFacts found_;
  bool has_new_range_ = false;
  driver::Launch launch_{};
  /// Whether `code_` is right for the sizes, as long as the arguments have `facts_`.
  bool has_code_ = false;
  ArgumentFacts facts_;
  Code code_;
};

}  // namespace galvan::detail
