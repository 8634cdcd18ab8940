#include "abi/arguments.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace galvan {
namespace {

SlotKind kind_of(const Parameter& parameter, std::uint32_t embedded) {
  if (parameter.space == AddressSpace::threadgroup) return SlotKind::threadgroup;
  return (embedded & inline_argument_bit(parameter)) != 0 ? SlotKind::embedded : SlotKind::buffer;
}

ArgumentLayout lay_out(const Signature& signature, const ArgumentConvention& convention,
                       std::uint32_t embedded) {
  ArgumentLayout layout{.addressing = convention.addressing, .size = sizeof(LaunchHeader)};
  const auto append = [&](std::size_t size, std::size_t alignment) {
    const std::uint32_t start = round_up(layout.size, alignment);
    layout.size = start + size;
    return start;
  };
  const std::size_t address_bytes = convention.addressing == Addressing::pointers ? 8 : 4;
  for (const Parameter& parameter : signature.parameters) {
    const SlotKind kind = kind_of(parameter, embedded);
    if (kind != SlotKind::embedded) {
      layout.slots.push_back({kind, append(address_bytes, address_bytes)});
      if (convention.has_bounds && kind == SlotKind::buffer && parameter.kind == ParameterKind::memory)
        layout.slots.back().before = append(sizeof(std::uint64_t), alignof(std::uint64_t));
      continue;
    }
    // Kernels cast pointers to wider types, so only a reference's own alignment can be trusted.
    const std::size_t alignment =
        std::clamp<std::size_t>(parameter.is_reference ? parameter.type.alignment : argument_block_alignment,
                                convention.granule, argument_block_alignment);
    layout.slots.push_back({kind, append(inline_capacity(parameter), alignment)});
  }
  if (convention.has_fault_record) layout.fault_record = append(sizeof(FaultRecord), alignof(FaultRecord));
  if (convention.has_bounds)
    layout.bounds = append(layout.slots.size() * sizeof(std::uint64_t), alignof(std::uint64_t));
  layout.size = round_up(layout.size, convention.granule);
  return layout;
}

}  // namespace

ArgumentLayout lay_out_arguments(const Signature& signature, const ArgumentConvention& convention,
                                 std::uint32_t embeddable) {
  std::uint32_t embedded = 0;
  for (const Parameter& parameter : signature.parameters) {
    if (kind_of(parameter, embeddable) != SlotKind::embedded) continue;
    if (inline_capacity(parameter) > convention.max_bytes) continue;
    const std::uint32_t with_it = embedded | inline_argument_bit(parameter);
    if (lay_out(signature, convention, with_it).size <= convention.max_bytes) embedded = with_it;
  }
  return lay_out(signature, convention, embedded);
}

}  // namespace galvan
