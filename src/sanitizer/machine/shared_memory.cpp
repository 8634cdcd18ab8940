#include "sanitizer/machine/shared_memory.h"

#include <algorithm>
#include <utility>

#include "model/texel_form.h"
#include "sanitizer/code/pointer.h"

namespace galvan::sanitizer {
namespace {

Label label_of(const Parameter& parameter, const Argument& argument) {
  if (parameter.kind == ParameterKind::texture) {
    return {parameter.name, Space::device, std::max(texel_size(argument.layout.form), 1U),
            Label::Texture{parameter.texture.type, argument.layout}};
  }
  const Space space = parameter.space == AddressSpace::threadgroup ? Space::threadgroup
                      : parameter.space == AddressSpace::constant  ? Space::constant
                                                                   : Space::device;
  return {parameter.name, space, std::max<Word>(parameter.type.size, 1)};
}

}  // namespace

SharedMemory::SharedMemory(const Program& program, const Launch& launch) {
  // Kernels read through a parameter that a function constant has switched off, and drop the value.
  constexpr Word null_page_bytes = 4096;
  add_variable({{"", Space::constant}, std::vector<std::uint8_t>(null_page_bytes, 0xff)}, nullptr);
  regions_.front().base = 0;
  regions_.front().bytes = variables_.front().memories.front().reset(variables_.front().variable.image, 1);

  for (const Variable& global : program.globals) add_variable(global, nullptr);

  first_block_ = regions_.size();
  block_count_ = launch.blocks.size();
  if (first_block_ + block_count_ >= pointer::tag_count * 3 / 4) {
    throw Error(ErrorKind::unsupported, "the launch has more buffers than the sanitizer can tell apart");
  }
  for (Block& block : launch.blocks) {
    regions_.push_back({.label = &labels_.emplace_back("<indirect buffer>", Space::device),
                        .base = block.address,
                        .size = block.bytes.size(),
                        .bytes = {reinterpret_cast<std::uint8_t*>(block.bytes.data())},
                        .storage = storage_count_++,
                        .storage_size = block.bytes.size(),
                        .written = &block.written,
                        .accessed = block.accessed.empty() ? nullptr : block.accessed.data()});
  }

  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const Parameter& parameter = program.signature.parameters[index];
    const Argument& argument = launch.arguments[index];
    arguments_.push_back(
        parameter.space == AddressSpace::threadgroup
            ? add_variable({label_of(parameter, argument), std::vector<std::uint8_t>(argument.size, 0xff)},
                           &parameter)
            : add_buffer(parameter, argument));
  }
}

Word SharedMemory::add_variable(Variable variable, const Parameter* parameter) {
  auto& [kept, tag, memories] = variables_.emplace_back(std::move(variable), regions_.size());
  ShadowedMemory& memory = memories.emplace_back();
  const Word address = pointer::to_variable(tag);
  const bool is_constant = kept.label.space == Space::constant;
  regions_.push_back({.label = &kept.label,
                      .base = pointer::address(address),
                      .size = kept.image.size(),
                      .bytes = is_constant ? Bytes{kept.image.data()} : memory.reserve(kept.image.size()),
                      .storage = storage_count_++,
                      .storage_size = kept.image.size(),
                      .parameter = parameter});
  return address;
}

Word SharedMemory::add_buffer(const Parameter& parameter, const Argument& argument) {
  Region region{.base = argument.address};
  const Word size = argument.before + argument.size;
  const Label* label = &labels_.emplace_back(label_of(parameter, argument));
  for (Region& block : std::span(regions_).subspan(first_block_, block_count_)) {
    if (size == 0 || !block.holds(argument.address - argument.before - block.base, size)) continue;
    if (argument.address == block.base) block.label = label;
    region = block;
  }
  region.label = label;
  region.start = argument.address - region.base;
  region.size = region.start + argument.size;
  region.parameter = &parameter;
  region.contents = argument.contents;
  regions_.push_back(region);
  return pointer::make(regions_.size() - 1, argument.address);
}

void SharedMemory::use_seat(std::uint32_t seat) {
  if (std::exchange(seat_, seat) == seat) return;
  for (auto& [variable, tag, memories] : variables_) {
    if (variable.label.space != Space::threadgroup) continue;
    if (memories.size() <= seat) memories.resize(seat + 1);
    regions_[tag].bytes = memories[seat].reserve(variable.image.size());
  }
}

void SharedMemory::start_group() {
  for (auto& [variable, tag, memories] : variables_) {
    if (variable.label.space == Space::threadgroup) memories[seat_].reset(variable.image, 1);
  }
}

Word SharedMemory::make_pointer(Word address) const {
  if (pointer::tag(address) != 0 || address == 0) return address;
  std::uint32_t tag = pointer::window_of(address);
  for (std::uint32_t block = first_block_; block < first_block_ + block_count_; ++block) {
    const Word offset = address - regions_[block].base;
    if (offset < regions_[block].size) return pointer::make(block, address);
    if (offset == regions_[block].size) tag = block;
  }
  return pointer::make(tag, address);
}

}  // namespace galvan::sanitizer
