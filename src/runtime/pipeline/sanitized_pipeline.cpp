#include "runtime/pipeline/sanitized_pipeline.h"

#include <algorithm>
#include <deque>

#include "galvan/activity.h"
#include "runtime/access.h"
#include "runtime/device/device_state.h"
#include "runtime/memory/allocation.h"
#include "runtime/pipeline/kernel_log.h"
#include "runtime/pipeline/pipeline_state.h"
#include "runtime/texture/texture_state.h"
#include "support/interrupt.h"

namespace galvan::detail {
namespace {

/// A launch's memory, where the executor can reach it. What lies on a GPU is copied to the host.
class HostView {
 public:
  explicit HostView(const LaunchState& launch) {
    std::vector<Part> parts;
    launch.for_each_buffer([&](const Buffer& buffer) {
      const Allocation& allocation = *Access::state(buffer);
      // A stored pointer may lead into the buffer from anywhere in the allocation.
      const AddressRange range = allocation.address_escaped ? allocation.range() : range_of(buffer);
      if (range.size != 0) parts.push_back({&allocation, range});
    });
    std::ranges::sort(parts, {}, [](const Part& part) { return part.range.start; });
    for (const Part& part : parts) {
      Access::state(part.allocation->device)->wait_for_started_uses(part.range);
      join(part);
    }
    for (Stretch& stretch : stretches_) {
      const Part& first = stretch.parts.front();
      if (std::byte* const host = first.allocation->memory->host_address()) {
        blocks_.push_back({stretch.range.start, {host + first.offset(), stretch.range.size}});
        continue;
      }
      stretch.copy.resize(stretch.range.size);
      for (const Part& part : stretch.parts) {
        part.allocation->memory->read(
            part.offset(), std::span(stretch.copy).subspan(stretch.offset_of(part), part.range.size));
      }
      blocks_.push_back({stretch.range.start, stretch.copy});
    }
  }

  /// Returns the address that the kernel sees.
  std::uint64_t add(std::span<const std::byte> inline_bytes) {
    // No allocation lies this low, since Linux leaves the first pages unmapped and loads programs far above.
    constexpr std::uint64_t first_address = 0x10000;
    constexpr std::uint64_t stride = 2 * max_inline_bytes;
    const std::uint64_t address = first_address + stride * inline_copies_.size();
    blocks_.push_back({address, inline_copies_.emplace_back(inline_bytes.begin(), inline_bytes.end()),
                       /*is_buffer=*/false});
    return address;
  }

  std::uint64_t add_in_place(std::span<std::byte> bytes) {
    blocks_.push_back({reinterpret_cast<std::uintptr_t>(bytes.data()), bytes, /*is_buffer=*/false});
    return blocks_.back().address;
  }

  std::span<sanitizer::Block> blocks() { return blocks_; }

  /// Only what the kernel wrote: other work may have changed the rest meanwhile.
  void write_back() const {
    for (std::size_t index = 0; index < stretches_.size(); ++index) {
      const Stretch& stretch = stretches_[index];
      if (stretch.copy.empty()) continue;
      for (const Part& part : stretch.parts) {
        const std::uint64_t start = stretch.offset_of(part);
        blocks_[index].written.for_each_run(true, start, start + part.range.size, [&](auto first, auto end) {
          poll_interrupt();
          part.allocation->memory->write(part.offset() + first - start,
                                         std::span(stretch.copy).subspan(first, end - first));
        });
      }
    }
  }

 private:
  struct Part {
    std::uint64_t offset() const { return range.start - allocation->address; }

    const Allocation* allocation;
    AddressRange range;
  };

  /// Parts that overlap are one block to the executor. With wrapped memory they may be of several
  /// allocations.
  struct Stretch {
    std::uint64_t offset_of(const Part& part) const { return part.range.start - range.start; }

    AddressRange range;
    /// None overlaps another.
    std::vector<Part> parts;
    /// Empty for memory that the host reaches directly.
    std::vector<std::byte> copy;
  };

  /// Takes parts by rising address.
  void join(const Part& part) {
    if (stretches_.empty() || part.range.start >= stretches_.back().range.end())
      stretches_.push_back({.range = {part.range.start, 0}});
    Stretch& last = stretches_.back();
    if (part.range.end() <= last.range.end()) return;
    last.parts.push_back({part.allocation, {last.range.end(), part.range.end() - last.range.end()}});
    last.range.size = part.range.end() - last.range.start;
  }

  /// Those of the stretches come first.
  std::vector<sanitizer::Block> blocks_;
  std::vector<Stretch> stretches_;
  std::deque<std::vector<std::byte>> inline_copies_;
};

class SanitizedPipeline final : public PipelineState {
 public:
  SanitizedPipeline(const PipelineRecipe& recipe, const SanitizerOptions& options)
      : PipelineState(recipe),
        executor_(recipe.module->sanitize(recipe.kernel.name, recipe.constants, options)),
        signature_(without_hidden_parameters(executor_->signature())) {
    check_static_threadgroup_bytes(signature(), static_threadgroup_bytes());
  }

  const Signature& signature() const override { return signature_; }
  std::uint32_t static_threadgroup_bytes() const override { return executor_->static_threadgroup_bytes(); }
  bool is_sanitized() const override { return true; }
  Code code_for(const LaunchState& /*launch*/) override { return {nullptr, static_threadgroup_bytes()}; }

  void run(const LaunchState& launch) const {
    HostView view(launch);
    std::vector<sanitizer::Argument> arguments;
    for (const LaunchState::Slot& slot : launch.slots()) {
      const std::span<const std::byte> bytes = bytes_of(launch.for_driver().arguments[arguments.size()]);
      if (slot.parameter->space == AddressSpace::threadgroup) {
        arguments.push_back({.size = slot.threadgroup_bytes});
      } else if (slot.texture != nullptr) {
        const detail::TextureState& texture = *Access::state(*slot.texture);
        // A launch cannot write padding, and seldom writes all levels.
        const bool is_dense = texture.descriptor.levels == 1 &&
                              texture.layout.row_pitch == texture.layout.width &&
                              slot.range.size == Texture::bytes_for(texture.descriptor);
        arguments.push_back({slot.range.start, slot.range.size,
                             is_dense ? contents_of(slot) : BufferContents::data, texture.layout});
      } else if (slot.buffer != nullptr) {
        arguments.push_back({slot.range.start + slot.offset,
                             slot.range.size - slot.offset,
                             contents_of(slot),
                             {},
                             slot.offset});
      } else {
        arguments.push_back({view.add(bytes), bytes.size()});
      }
    }
    for (const driver::Argument& hidden : launch.for_driver().arguments.subspan(arguments.size()))
      arguments.push_back({view.add(bytes_of(hidden)), size_of(hidden)});

    HostLog log(executor_->signature());
    if (!log.bytes().empty())
      arguments.push_back({view.add_in_place(log.bytes()), log.bytes().size(), BufferContents::data});

    try {
      executor_->run({launch.for_driver().geometry, arguments, view.blocks(), launch.for_driver().label});
    } catch (const SanitizerError& error) {
      log.print(signature_.name);
      note_failed_launch(error.what());
      view.write_back();
      throw;
    } catch (const Error&) {
      log.print(signature_.name);
      throw;
    }
    log.print(signature_.name);
    view.write_back();
  }

 private:
  static BufferContents contents_of(const LaunchState::Slot& slot) {
    const bool has_data = slot.contents == BufferContents::unknown &&
                          Access::state(*slot.buffer)->is_written_by_host(slot.range);
    return has_data ? BufferContents::data : slot.contents;
  }

  const std::shared_ptr<const sanitizer::Executor> executor_;
  const Signature signature_;
};

}  // namespace

std::shared_ptr<PipelineState> make_sanitized_pipeline(const PipelineRecipe& recipe,
                                                       const SanitizerOptions& options) {
  const HostSpan timed(Span::Kind::compile, recipe.kernel.name, to_string(recipe.device.id()));
  return std::make_shared<SanitizedPipeline>(recipe, options);
}

void sanitize(QueueState& queue, const LaunchState& launch) {
  queue.synchronize();
  const KernelAccount& account = *launch.account();
  account.count_launch();
  const HostSpan timed(Span::Kind::launch, account.kernel, account.device, launch.for_driver().label);
  static_cast<const SanitizedPipeline&>(launch.pipeline()).run(launch);
}

}  // namespace galvan::detail
