#include "ir/tiling/footprints.h"

#include <algorithm>

#include "ir/analysis/objects_behind.h"
#include "ir/tiling/variables.h"

namespace galvan::ir::tiling {

std::optional<Footprint> Footprints::of(const Access& access) {
  llvm::Value& pointer = **access.pointer;
  const auto objects = objects_behind(&pointer);
  if (llvm::none_of(objects, as_variable)) return std::nullopt;
  if (objects.size() > 1) return Footprint{};
  Footprint footprint{.variable = as_variable(objects.front())};
  const auto size = static_cast<std::int64_t>(footprint.end = size_of(*footprint.variable));
  if (!access.bytes || std::cmp_greater(*access.bytes, size)) return footprint;

  std::vector<std::int64_t> offsets = values_.numbers_of(pointer);
  std::int64_t first = 0;
  std::int64_t last = size;
  if (!offsets.empty()) {
    first = std::ranges::min(offsets);
    last = std::ranges::max(offsets);
  } else if (llvm::ScalarEvolution& evolution = loops_.evolution;
             evolution.getPointerBase(evolution.getSCEV(&pointer)) == evolution.getSCEV(footprint.variable)) {
    const auto range = evolution.getSignedRange(evolution.removePointerBase(evolution.getSCEV(&pointer)));
    first = range.getSignedMin().getSExtValue();
    last = range.getSignedMax().getSExtValue();
  }
  const auto bytes = static_cast<std::int64_t>(*access.bytes);
  if (first >= 0 && last <= size - bytes) footprint.offsets = std::move(offsets);
  footprint.begin = std::clamp<std::int64_t>(first, 0, size - bytes);
  footprint.end = std::clamp<std::int64_t>(last, 0, size - bytes) + bytes;
  return footprint;
}

}  // namespace galvan::ir::tiling
