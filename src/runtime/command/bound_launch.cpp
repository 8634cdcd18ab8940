#include "galvan/bound_launch.h"

#include "runtime/access.h"
#include "runtime/command/owned_launch.h"

namespace galvan {
namespace detail {

OwnedLaunch::OwnedLaunch(const Pipeline& owner)
    : pipeline(owner), launch(*Access::state(owner)), copies_(launch.slots().size()) {}

OwnedLaunch::OwnedLaunch(const Pipeline& owner, const LaunchState& original) : OwnedLaunch(owner) {
  set_label(original.for_driver().label);
  set_indirect_buffers({original.indirect_buffers().begin(), original.indirect_buffers().end()});
  if (original.grid()) launch.set_grid(*original.grid());
  for (std::size_t position = 0; position < copies_.size(); ++position) {
    launch.set_contents(position, original.slots()[position].contents);
    launch.bind_as_in(position, original);
  }
  own_arguments();
}

void OwnedLaunch::own_argument(std::size_t position) {
  const LaunchState::Slot& slot = launch.slots()[position];
  Copy& copy = copies_[position];
  if (slot.texture != nullptr) {
    copy.texture = *slot.texture;
    return launch.repoint(position, *copy.texture);
  }
  copy.texture.reset();
  if (slot.buffer != nullptr) {
    copy.buffer = *slot.buffer;
    return launch.repoint(position, *copy.buffer);
  }
  copy.buffer.reset();
  const std::span<const std::byte> bytes = driver::bytes_of(launch.for_driver().arguments[position]);
  if (bytes.empty() || bytes.data() == slot.number.data()) return;
  copy.bytes.assign(bytes.begin(), bytes.end());
  launch.repoint(position, copy.bytes);
}

void OwnedLaunch::own_arguments() {
  for (std::size_t position = 0; position < copies_.size(); ++position) own_argument(position);
}

void OwnedLaunch::set_label(std::string_view label) {
  label_ = label;
  launch.set_label(label_);
}

void OwnedLaunch::set_indirect_buffers(std::vector<Buffer> buffers) {
  launch.set_indirect_buffers(buffers);
  // The elements stay where they are.
  indirect_buffers_.swap(buffers);
}

void OwnedLaunch::unbind_buffers() {
  for (std::size_t position = 0; position < copies_.size(); ++position) {
    Copy& copy = copies_[position];
    if (!copy.buffer && !copy.texture) continue;
    launch.unbind(position);
    copy.buffer.reset();
    copy.texture.reset();
  }
  set_indirect_buffers({});
}

}  // namespace detail

namespace {

template <typename... Values>
void bind_to(detail::OwnedLaunch& owned, std::size_t position, const Values&... values) {
  owned.launch.check_position(position);
  owned.launch.bind(position, values...);
  owned.own_argument(position);
}

}  // namespace

BoundLaunch::BoundLaunch(const Pipeline& pipeline)
    : state_(std::make_unique<detail::OwnedLaunch>(pipeline)) {}

BoundLaunch::BoundLaunch(const Pipeline& pipeline, ArgumentList arguments, Size threads, Size threadgroup,
                         const DispatchOptions& options)
    : BoundLaunch(pipeline) {
  set_label(options.label);
  set_indirect_buffers(options.indirect_buffers);
  set_threads(threads, threadgroup);
  state_->launch.bind_all(arguments);
  state_->launch.check_whole();
  state_->own_arguments();
}

BoundLaunch::BoundLaunch(const BoundLaunch& other)
    : state_(std::make_unique<detail::OwnedLaunch>(other.state_->pipeline, other.state_->launch)) {}

BoundLaunch& BoundLaunch::operator=(const BoundLaunch& other) {
  if (this != &other) state_ = std::move(BoundLaunch(other).state_);
  return *this;
}

BoundLaunch::~BoundLaunch() = default;

const Pipeline& BoundLaunch::pipeline() const {
  return state_->pipeline;
}

void BoundLaunch::bind(std::size_t position, const Buffer& buffer, std::size_t offset) {
  bind_to(*state_, position, buffer, offset);
}

void BoundLaunch::bind(std::size_t position, const Number& number) {
  bind_to(*state_, position, number);
}

void BoundLaunch::bind(std::size_t position, ThreadgroupMemory memory) {
  bind_to(*state_, position, memory);
}

void BoundLaunch::bind(std::size_t position, const Texture& texture) {
  bind_to(*state_, position, texture);
}

void BoundLaunch::bind(std::size_t position, NullTexture none) {
  bind_to(*state_, position, none);
}

void BoundLaunch::bind(std::size_t position, const Sampler& sampler) {
  bind_to(*state_, position, detail::SamplerId{sampler.resource_id()});
}

void BoundLaunch::bind_bytes(std::size_t position, std::span<const std::byte> bytes) {
  bind_to(*state_, position, bytes);
}

void BoundLaunch::set_label(std::string_view label) {
  state_->set_label(label);
}

void BoundLaunch::set_indirect_buffers(std::vector<Buffer> buffers) {
  state_->set_indirect_buffers(std::move(buffers));
}

void BoundLaunch::unbind_buffers() {
  state_->unbind_buffers();
}

void BoundLaunch::set_threads(Size threads, Size threadgroup) {
  state_->launch.set_grid({threads, threadgroup});
}

void BoundLaunch::set_threadgroups(Size threadgroups, Size threadgroup) {
  state_->launch.set_grid({threadgroups, threadgroup, /*counts_groups=*/true});
}

void BoundLaunch::set_contents(std::size_t position, BufferContents contents) {
  state_->launch.check_position(position);
  state_->launch.set_contents(position, contents);
}

}  // namespace galvan
