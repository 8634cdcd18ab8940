#include "codegen/cpu/memory/word_order.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <array>
#include <bit>

#include "codegen/cpu/vectorize/lane_builder.h"

namespace galvan::cpu {
namespace {

using llvm::Value;
using Bits = llvm::ArrayRef<unsigned>;

static_assert(1 << lane_bits == simdgroup_width);

unsigned index_in(Bits bits, unsigned bit) {
  return llvm::find(bits, bit) - bits.begin();
}

/// How many bits tell apart the words in so many bytes.
unsigned bits_within(unsigned bytes, const Vectors& vectors) {
  return std::countr_zero(8 * bytes / vectors.front()->getType()->getScalarSizeInBits());
}

/// Cuts or joins vectors.
Vectors with_length(LaneBuilder& builder, const Vectors& vectors, unsigned length) {
  const unsigned given = length_of(vectors.front());
  if (given == length) return vectors;
  Vectors result;
  for (unsigned first = 0; first < vectors.size() * given; first += length) {
    result.push_back(given > length
                         ? builder.CreateShuffleVector(vectors[first / given],
                                                       llvm::createSequentialMask(first % given, length, 0))
                         : llvm::concatenateVectors(
                               builder, llvm::ArrayRef(vectors).slice(first / given, length / given)));
  }
  return result;
}

/// Moves bits into the registers one by one. Without AVX-512's permutations, a shuffle of two registers is
/// one instruction only if it interleaves within each 16 bytes, or moves whole such parts.
class Network {
 public:
  /// The new registers are to have `width` bits of their own.
  Network(LaneBuilder& builder, const Vectors& registers, const Order& from, const Order& to, unsigned width)
      : builder_(builder),
        registers_(registers),
        order_(from),
        to_(to),
        wanted_(Bits(to).take_front(width)),
        near_(builder.unit().has_masks ? width : std::min(bits_within(16, registers), width)) {}

  Vectors run() {
    while (inner().size() < wanted_.size() && !missing(wanted_).empty()) join(missing(wanted_).front());
    if (missing(wanted_).size() > 1) {
      for (const unsigned bit : missing(wanted_.drop_front(near_))) swap(bit, index_in(wanted_, bit));
    }
    // The last shuffle can bring in one bit as well.
    const unsigned spared = near_ == wanted_.size() ? 1 : 0;
    for (Order left; (left = missing(wanted_.take_front(near_))).size() > spared;) interleave(left.back());
    while (missing(wanted_).size() > 1) swap(missing(wanted_).back(), last_unwanted(wanted_, wanted_.size()));
    shuffle(to_, wanted_.size());
    return registers_;
  }

 private:
  /// The bits that tell the places within a register apart.
  Bits inner() const { return Bits(order_).take_front(std::countr_zero(length_of(registers_.front()))); }

  /// Those of `bits` that still tell registers apart.
  Order missing(Bits bits) const {
    const Bits outer = Bits(order_).drop_front(inner().size());
    return llvm::filter_to_vector(bits, [&](unsigned bit) { return llvm::is_contained(outer, bit); });
  }

  unsigned last_unwanted(Bits wanted, unsigned end) const {
    while (llvm::is_contained(wanted, order_[end - 1])) --end;
    return end - 1;
  }

  void join(unsigned bit) {
    Order next = order_;
    std::swap(next[inner().size()], next[index_in(next, bit)]);
    shuffle(next, inner().size() + 1);
  }

  void swap(unsigned bit, unsigned place) {
    Order next = order_;
    std::swap(next[place], next[index_in(next, bit)]);
    fenced_shuffle(next);
  }

  void interleave(unsigned bit) {
    const unsigned freed = last_unwanted(wanted_.take_front(near_), near_);
    Order next = order_;
    std::swap(next[freed], next[index_in(next, bit)]);
    const auto goes_before = [&](unsigned other) {
      return index_in(wanted_, other) < index_in(wanted_, bit);
    };
    const auto place = std::find_if_not(next.begin(), next.begin() + freed, goes_before);
    std::rotate(place, next.begin() + freed, next.begin() + freed + 1);
    fenced_shuffle(next);
  }

  /// LLVM would merge rounds into shuffles that have no instruction.
  void fenced_shuffle(const Order& next) {
    shuffle(next, inner().size());
    for (Value*& each : registers_) each = builder_.fence(each);
  }

  /// No new register may need more than two old ones.
  void shuffle(const Order& next, unsigned width) {
    const unsigned old_length = length_of(registers_.front());
    // The old place that each bit of a new one adds.
    Order weights;
    for (const unsigned bit : next) weights.push_back(index_in(order_, bit));
    const auto old_place = [&](unsigned place) { return element_at(weights, place) % (1U << order_.size()); };
    const unsigned count = 1U << width;
    Vectors result;
    for (unsigned first = 0; first < 1U << next.size(); first += count) {
      const unsigned low = old_place(first) / old_length;
      const unsigned high = old_place(first + count - 1) / old_length;
      llvm::SmallVector<int, simdgroup_width> sources;
      for (unsigned place = first; place < first + count; ++place) {
        const unsigned old = old_place(place);
        sources.push_back((old % old_length) + (old / old_length == low ? 0 : old_length));
      }
      result.push_back(llvm::ShuffleVectorInst::isIdentityMask(sources, old_length)
                           ? registers_[low]
                           : builder_.CreateShuffleVector(registers_[low], registers_[high], sources));
    }
    registers_ = result;
    order_ = next;
  }

  LaneBuilder& builder_;
  Vectors registers_;
  Order order_;
  const Order& to_;
  /// What `inner` is to become.
  Bits wanted_;
  /// How many of a register's bits are cheap to shuffle along.
  unsigned near_;
};

/// Registers that exchange no words are dealt with apart, so that few are in use at once.
Vectors shuffle_in_parts(LaneBuilder& builder, const Vectors& registers, Order from, Order to,
                         unsigned width) {
  const unsigned inner = std::countr_zero(length_of(registers.front()));
  const auto stays_outside = [&](unsigned bit) {
    return llvm::is_contained(Bits(to).drop_front(width), bit);
  };
  auto* shared = std::find_if(from.begin() + inner, from.end(), stays_outside);
  if (shared == from.end()) return Network(builder, registers, from, to, width).run();

  const unsigned old_bit = shared - from.begin() - inner;
  const unsigned new_bit = index_in(to, *shared) - width;
  llvm::erase(to, *shared);
  from.erase(shared);
  std::array<Vectors, 2> parts;
  for (const auto& [index, each] : llvm::enumerate(registers)) parts[(index >> old_bit) & 1].push_back(each);
  for (Vectors& part : parts) part = shuffle_in_parts(builder, part, from, to, width);
  Vectors result;
  for (unsigned first = 0; first < parts[0].size(); first += 1U << new_bit) {
    for (const Vectors& part : parts)
      llvm::append_range(result, llvm::ArrayRef(part).slice(first, 1U << new_bit));
  }
  return result;
}

}  // namespace

Order word_order(unsigned words) {
  return llvm::to_vector(llvm::seq<unsigned>(lane_bits + std::countr_zero(words)));
}

Order memory_order(unsigned words) {
  Order order = word_order(words);
  std::rotate(order.begin(), order.begin() + lane_bits, order.end());
  return order;
}

unsigned element_at(const Order& order, unsigned place) {
  unsigned element = 0;
  for (; place != 0; place &= place - 1) element |= 1U << order[std::countr_zero(place)];
  return element;
}

Vectors rearrange(LaneBuilder& builder, const Vectors& vectors, const Order& from, const Order& to,
                  unsigned length) {
  if (from == to) return with_length(builder, vectors, length);
  const unsigned width = std::min<unsigned>(bits_within(builder.unit().floats * 4, vectors), to.size());
  const Vectors registers = with_length(builder, vectors, std::min(length_of(vectors.front()), 1U << width));
  return with_length(builder, shuffle_in_parts(builder, registers, from, to, width), length);
}

Vectors to_word_order(LaneBuilder& builder, const Vectors& vectors) {
  if (vectors.empty()) return {};
  return rearrange(builder, vectors, memory_order(vectors.size()), word_order(vectors.size()));
}

Vectors to_memory_order(LaneBuilder& builder, const Vectors& words) {
  if (words.empty()) return {};
  return rearrange(builder, words, word_order(words.size()), memory_order(words.size()));
}

}  // namespace galvan::cpu
