#include "codegen/cpu/memory/window_load.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <numeric>

#include "codegen/cpu/vectorize/lane_builder.h"

namespace galvan::cpu {
namespace {

constexpr std::int64_t shortest = 64;
constexpr std::int64_t longest = 512;

}  // namespace

std::optional<WindowLoad> WindowLoad::plan(std::span<const std::int64_t> offsets, unsigned words,
                                           unsigned word_bytes, const VectorUnit& vector_unit) {
  const auto [start, last] = std::ranges::minmax(offsets);
  const std::int64_t end = last + words * word_bytes;
  std::int64_t unit = word_bytes;
  for (const std::int64_t offset : offsets) unit = std::gcd(unit, offset - start);
  if (unit < 2 || word_bytes > 8 || end - start < shortest || end - start > longest) return std::nullopt;
  if (!vector_unit.has_masks && (unit < 4 || end - start > 4 * std::ssize(offsets) * words * word_bytes))
    return std::nullopt;
  return WindowLoad{offsets, words, word_bytes, static_cast<unsigned>(unit), start, end};
}

Vectors WindowLoad::emit(LaneBuilder& builder, llvm::Value* origin) const {
  const std::int64_t vector_bytes = std::int64_t{4} * builder.unit().floats;
  const int units = vector_bytes / unit_bytes;
  const int units_in_word = word_bytes / unit_bytes;
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(8 * unit_bytes), units);
  // The last one is moved back, so that it ends with the window.
  llvm::SmallVector<std::pair<std::int64_t, llvm::Value*>> pieces;
  for (std::int64_t next = start; next < end; next += vector_bytes) {
    const std::int64_t first = std::min(next, end - vector_bytes);
    pieces.emplace_back(first,
                        builder.CreateAlignedLoad(type, builder.CreatePtrAdd(origin, builder.getInt64(first)),
                                                  llvm::Align(1)));
  }

  const auto pick = [&](unsigned word, int first_unit) {
    llvm::Value* picked = llvm::PoisonValue::get(type);
    for (const auto& [index, piece] : llvm::enumerate(pieces)) {
      llvm::SmallVector<int> sources = llvm::createSequentialMask(0, units, 0);
      bool is_needed = false;
      for (int place = 0; place < units; ++place) {
        const int unit = first_unit + place;
        const std::int64_t byte =
            offsets[unit / units_in_word] + word * word_bytes + unit % units_in_word * unit_bytes;
        if ((byte - start) / vector_bytes != static_cast<std::int64_t>(index)) continue;
        sources[place] = units + (byte - piece.first) / unit_bytes;
        is_needed = true;
      }
      if (is_needed) picked = builder.CreateShuffleVector(picked, piece.second, sources);
    }
    return picked;
  };
  Vectors loaded;
  for (unsigned word = 0; word < words; ++word) {
    llvm::SmallVector<llvm::Value*> parts;
    for (int unit = 0; unit < std::ssize(offsets) * units_in_word; unit += units)
      parts.push_back(pick(word, unit));
    llvm::Value* whole = parts.size() == 1 ? parts.front() : llvm::concatenateVectors(builder, parts);
    loaded.push_back(builder.CreateBitCast(whole, LaneBuilder::wide(builder.getIntNTy(8 * word_bytes))));
  }
  return loaded;
}

}  // namespace galvan::cpu
