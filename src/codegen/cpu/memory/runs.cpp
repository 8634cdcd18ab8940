#include "codegen/cpu/memory/runs.h"

#include <array>

#include "codegen/cpu/memory/streaming_stores.h"
#include "codegen/cpu/vectorize/lane_builder.h"

namespace galvan::cpu {
namespace {

using llvm::Value;

constexpr unsigned worthwhile_bytes = 16;
constexpr llvm::Align unaligned;

/// Whether this bit of a lane's number always adds `stride` to its address.
bool adds(const ir::LanePattern& pattern, unsigned bit, std::int64_t stride) {
  const unsigned step = 1U << bit;
  for (unsigned lane = 0; lane < simdgroup_width; ++lane) {
    if (pattern.offsets[lane | step] - pattern.offsets[lane & ~step] != stride) return false;
  }
  return step < pattern.run;
}

}  // namespace

std::optional<Runs> Runs::find(const ir::LanePattern& pattern, unsigned words, unsigned word_bytes,
                               bool is_store) {
  Runs runs(pattern, words, word_bytes);
  runs.order_ = memory_order(words);
  if (!is_store)
    llvm::erase_if(runs.order_, [&](unsigned bit) { return bit < lane_bits && adds(pattern, bit, 0); });
  std::int64_t bytes = word_bytes;
  for (auto* next = runs.order_.begin();; ++next, ++runs.contiguous_bits_, bytes *= 2) {
    auto* found = std::find_if(next, runs.order_.end(),
                               [&](unsigned bit) { return bit >= lane_bits || adds(pattern, bit, bytes); });
    if (found == runs.order_.end()) break;
    std::rotate(next, found, found + 1);
  }
  const bool pays = runs.are_few() || bytes >= worthwhile_bytes;
  return pattern.run > 1 && pays ? std::optional(runs) : std::nullopt;
}

Vectors Runs::pieces(LaneBuilder& builder, Starts starts) const {
  std::array<Value*, simdgroup_width> known{};
  Vectors pointers;
  for (unsigned place = 0; place < 1U << order_.size(); place += piece_length()) {
    const unsigned element = element_at(order_, place);
    const unsigned lane = element % simdgroup_width;
    Value*& start = known[pattern_.first_of_run(lane)];
    if (!start) start = starts(pattern_.first_of_run(lane));
    const std::int64_t offset = pattern_.offsets[lane] + (element / simdgroup_width * word_bytes_);
    pointers.push_back(builder.CreatePtrAdd(start, builder.getInt64(offset)));
  }
  return pointers;
}

Vectors Runs::load(LaneBuilder& builder, Starts starts, const Order& to) const {
  llvm::Type* type = llvm::FixedVectorType::get(builder.getIntNTy(8 * word_bytes_), piece_length());
  Vectors loaded;
  for (Value* pointer : pieces(builder, starts))
    loaded.push_back(builder.CreateAlignedLoad(type, pointer, unaligned));
  return rearrange(builder, loaded, order_, to);
}

void Runs::store(LaneBuilder& builder, Starts starts, const Vectors& stored, bool streams) const {
  const Vectors values = rearrange(builder, stored, memory_order(words_), order_, piece_length());
  for (const auto& [pointer, value] : llvm::zip_equal(pieces(builder, starts), values)) {
    llvm::StoreInst* store = builder.CreateAlignedStore(value, pointer, unaligned);
    if (streams) make_streaming(*store);
  }
}

}  // namespace galvan::cpu
