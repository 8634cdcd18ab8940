#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>

#include "codegen/cpu/memory/lane_copies.h"
#include "codegen/cpu/memory/private_memory.h"
#include "codegen/cpu/memory/read_check.h"
#include "codegen/cpu/memory/runs.h"
#include "codegen/cpu/memory/shared_runs.h"
#include "codegen/cpu/memory/streaming_stores.h"
#include "codegen/cpu/memory/window_load.h"
#include "codegen/cpu/memory/word_order.h"
#include "codegen/cpu/vectorize/lane_builder.h"
#include "codegen/cpu/vectorize/widen_instruction.h"
#include "ir/transforms/simple_accesses.h"
#include "ir/transforms/split_addresses.h"

namespace galvan::cpu {
namespace {

using llvm::Value;

constexpr llvm::Align unaligned;
constexpr unsigned most_scalar_starts = 4;
// Keeps `base + offset` from wrapping: LaunchFacts::small_buffers leaves this much room.
constexpr std::int64_t max_lane_distance = 1 << 19;

/// One load or store whose address differs between lanes.
class LaneAccess {
 public:
  LaneAccess(LaneBuilder& builder, llvm::Instruction& access)
      : builder_(builder),
        access_(access),
        address_(ir::address_of(access)),
        shape_(builder.shape(address_.offset)),
        type_(llvm::getLoadStoreType(&access)),
        bytes_(ir::access_size(access)),
        pattern_(builder.access_pattern(*address_.offset, bytes_)),
        words_(type_->isArrayTy() ? type_->getArrayNumElements() : 1),
        word_type_(builder.getIntNTy(8 * bytes_ / words_)),
        is_store_(llvm::isa<llvm::StoreInst>(access)),
        first_block_(builder.GetInsertBlock()),
        check_(builder, access) {}

  Value* load() {
    const Vectors words = transfer({});
    if (words_ == 1) return builder_.CreateBitOrPointerCast(words.front(), LaneBuilder::wide(type_));
    Value* result = llvm::PoisonValue::get(LaneBuilder::wide(type_));
    for (const auto& [index, word] : llvm::enumerate(words))
      result = builder_.CreateInsertValue(result, word, index);
    return result;
  }

  void store() {
    Value* value = builder_.lanes(access_.getOperand(0));
    Vectors words;
    for (unsigned index = 0; index < words_; ++index) {
      words.push_back(words_ == 1 ? builder_.CreateBitOrPointerCast(value, vector_type())
                                  : builder_.CreateExtractValue(value, index));
    }
    transfer(words);
  }

 private:
  /// Stores `stored`, or returns what it loads; both in word order.
  Vectors transfer(const Vectors& stored) {
    const std::optional<Runs> runs = find_runs();
    const bool is_plain = runs && runs->count() == 1 && words_ == 1 && has_fixed_offsets();
    if (runs && !is_plain && builder_.is_crowded(*access_.getParent()) && !is_interleaved_access(access_))
      return copy_lanes(stored, words_, false, &*runs);
    if (!has_fixed_offsets()) return at_varying_offsets(runs, stored);
    const std::optional<WindowLoad> window = find_window(runs);
    if (Value* origin = window || runs ? readable_origin() : nullptr)
      return window ? window->emit(builder_, origin) : load_runs_at(*runs, origin);
    // Memory that has been found inside its bounds may be read for inactive lanes too.
    if (window) {
      return builder_.choose(
          builder_.CreateAnd(check_.holds(builder_.base(address_.offset), window->start, window->end),
                             check_.is_needed() ? builder_.getTrue() : builder_.all_are_active()),
          [&] { return window->emit(builder_, lane_zero_pointer()); },
          [&] { return copy_lanes(stored, words_); });
    }
    if (const unsigned step = spaced_words(); step > words_) return store_spaced(stored, step);
    if (!runs)
      return in_memory_order(stored, [&](const Vectors& vectors) { return at_fixed_places(vectors); });
    return runs->repeat() ? load_repeated(*runs, builder_.all_are_active()) : in_fixed_runs(*runs, stored);
  }

  /// A call would lose all registers, and loading a vector from its small stores stalls.
  Vectors at_fixed_places(const Vectors& stored) {
    if (words_ != 1 || builder_.is_crowded(*access_.getParent())) return copy_lanes(stored, 1);
    if (Value* origin = readable_origin()) return lane_by_lane(origin, stored);
    return builder_.choose(
        and_runs_are_inside(builder_.all_are_active()),
        [&] { return lane_by_lane(lane_zero_pointer(), stored); }, [&] { return copy_lanes(stored, 1); });
  }

  Vectors lane_by_lane(Value* origin, const Vectors& stored) {
    Value* loaded = llvm::PoisonValue::get(vector_type());
    for (const auto& [lane, offset] : llvm::enumerate(shape_.offsets)) {
      Value* pointer = builder_.CreatePtrAdd(origin, builder_.getInt64(offset));
      if (is_store_) {
        builder_.CreateAlignedStore(builder_.CreateExtractElement(stored.front(), lane), pointer, unaligned);
      } else {
        loaded = builder_.CreateInsertElement(
            loaded, builder_.CreateAlignedLoad(word_type_, pointer, unaligned), lane);
      }
    }
    return is_store_ ? Vectors{} : Vectors{loaded};
  }

  Vectors at_varying_offsets(const std::optional<Runs>& runs, const Vectors& stored) {
    if (runs && runs->repeat()) return load_repeated(*runs, follows_pattern());
    return in_memory_order(stored, [&](const Vectors& vectors) {
      return builder_.choose(
          runs ? and_runs_are_inside(follows_pattern()) : builder_.getFalse(),
          [&] { return whole_runs(*runs, vectors); }, [&] { return scattered(vectors); });
    });
  }

  Vectors load_repeated(const Runs& runs, Value* condition) {
    return builder_.choose(
        and_runs_are_inside(condition), [&] { return whole_runs(runs, {}); },
        [&] { return words_ == 1 && !has_fixed_offsets() ? scattered({}) : copy_lanes({}, words_); });
  }

  Vectors load_runs_at(const Runs& runs, Value* origin) {
    const auto start = [&](unsigned) { return origin; };
    if (runs.repeat()) return runs.load(builder_, start, word_order(words_));
    const Vectors loaded = runs.load(builder_, start, memory_order(words_));
    if (words_ > 1) builder_.memory_order().remember(access_, loaded);
    return to_word_order(builder_, loaded);
  }

  Vectors in_fixed_runs(const Runs& runs, const Vectors& stored) {
    const bool is_one_vector = runs.is_dense() && words_ == 1;
    if (is_one_vector && is_interleaved_access(access_)) return own_vector(stored);
    const auto masked = [&](const Vectors& vectors) {
      return builder_.choose(
          and_runs_are_inside(builder_.getTrue()), [&] { return masked_vectors(vectors, words_); },
          [&] { return copy_lanes(vectors, 1); });
    };
    if (is_one_vector && builder_.unit().has_masks) return masked(stored);
    Value* all_are_active = builder_.all_are_active();
    if (all_are_active == builder_.getTrue()) {
      return in_memory_order(stored, [&](const Vectors& vectors) {
        return builder_.choose(
            and_runs_are_inside(all_are_active), [&] { return whole_runs(runs, vectors); },
            [&] { return copy_lanes(vectors, 1); });
      });
    }
    return builder_.choose(
        and_runs_are_inside(all_are_active),
        [&] {
          return in_memory_order(stored, [&](const Vectors& vectors) { return whole_runs(runs, vectors); });
        },
        [&] {
          if (runs.is_dense() && builder_.unit().has_masks)
            return to_word_order(builder_, masked(to_memory_order(builder_, stored)));
          // AVX2's masked stores take AMD's processors a dozen cycles each.
          const bool has_instruction = bytes_ >= 4 && !is_store_ && builder_.unit().has_gather;
          return is_one_vector && has_instruction ? masked(stored)
                                                  : copy_lanes(stored, words_, is_one_vector);
        });
  }

  /// For a load by all lanes from a short stretch: lane 0's address, or if the stretch strays, its place in a
  /// copy. So no vector comes from two branches, which would cost moves between its spill slots.
  Value* readable_origin() {
    constexpr std::int64_t longest_copy = 4096;
    const auto [lowest, highest] = std::ranges::minmax(pattern_.offsets);
    if (is_store_ || builder_.all_are_active() != builder_.getTrue() || highest - lowest > longest_copy)
      return nullptr;
    return check_.safe_pointer(lane_zero_pointer(), builder_.base(address_.offset), lowest, highest + bytes_);
  }

  /// One move for each lane or run, and some shuffles, beat a move for each word.
  Vectors in_memory_order(const Vectors& stored, llvm::function_ref<Vectors(const Vectors&)> move) {
    MemoryOrder& order = builder_.memory_order();
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access_)) {
      const std::optional<Vectors> direct = order.stored_by(builder_, *store);
      return move(direct ? *direct : to_memory_order(builder_, stored));
    }
    // What one side of a choice loads is not at hand afterwards.
    const bool is_certain = builder_.GetInsertBlock() == first_block_;
    const Vectors loaded = move({});
    if (words_ > 1 && is_certain) order.remember(access_, loaded);
    return to_word_order(builder_, loaded);
  }

  Vectors scattered(const Vectors& stored) {
    const bool has_instruction = is_store_ ? builder_.unit().has_masks : builder_.unit().has_gather;
    if (!has_instruction || words_ != 1 || bytes_ < 4) return copy_lanes(stored, 1);
    return builder_.choose(
        check_.holds_lanes(address_.offset, bytes_), [&] { return gather_or_scatter(stored); },
        [&] { return copy_lanes(stored, 1); });
  }

  /// `condition`, and for a load, that the lanes which follow the pattern stay inside their memory.
  Value* and_runs_are_inside(Value* condition) {
    if (!check_.is_needed() || condition == builder_.getFalse()) return condition;
    if (simdgroup_width / pattern_.run > most_scalar_starts)
      return builder_.CreateAnd(check_.holds_lanes(address_.offset, bytes_), condition);
    for (unsigned first = 0; first < simdgroup_width; first += pattern_.run) {
      const auto [lowest, highest] =
          std::ranges::minmax(std::span(pattern_.offsets).subspan(first, pattern_.run));
      condition = builder_.CreateAnd(
          check_.holds(builder_.in_lane(address_.offset, first), lowest, highest + bytes_), condition);
    }
    return condition;
  }

  /// All lanes are active, and their offsets are as the pattern says.
  Value* follows_pattern() {
    Value* all_are_active = builder_.all_are_active();
    if (pattern_.is_certain() || all_are_active == builder_.getFalse()) return all_are_active;
    ir::AddressAnalysis& addresses = builder_.addresses();
    const bool is_own_guess = addresses.pattern(*address_.offset) != pattern_;
    Value& guess = is_own_guess ? *address_.offset : addresses.guess_behind(*address_.offset);
    return builder_.CreateAnd(
        all_are_active,
        builder_.follows(builder_.lanes(&guess), is_own_guess ? pattern_ : addresses.pattern(guess)));
  }

  llvm::Type* vector_type() const { return LaneBuilder::wide(word_type_); }

  bool has_usable_pattern() const {
    return builder_.is_uniform(address_.root) && llvm::all_of(pattern_.offsets, [](std::int64_t offset) {
             return -max_lane_distance < offset && offset < max_lane_distance;
           });
  }

  bool has_fixed_offsets() const { return !shape_.is_varying && has_usable_pattern(); }

  Value* root() { return builder_.CreateAddrSpaceCast(builder_.base(address_.root), builder_.getPtrTy()); }
  Value* lane_zero_pointer() { return builder_.CreatePtrAdd(root(), builder_.base(address_.offset)); }

  std::optional<Runs> find_runs() const {
    return has_usable_pattern() ? Runs::find(pattern_, words_, bytes_ / words_, is_store_) : std::nullopt;
  }

  /// For a load with fixed offsets that has no runs, or many.
  std::optional<WindowLoad> find_window(const std::optional<Runs>& runs) const {
    if (is_store_ || access_.isVolatile() || is_interleaved_access(access_)) return std::nullopt;
    if (runs && runs->are_few()) return std::nullopt;
    return WindowLoad::plan(shape_.offsets, words_, bytes_ / words_, builder_.unit());
  }

  /// For a full mask. The vectors are in memory order, unless the runs repeat.
  Vectors whole_runs(const Runs& runs, const Vectors& stored) {
    const auto offset_in = run_starts();
    const auto start = [&](unsigned lane) { return builder_.CreatePtrAdd(root(), offset_in(lane)); };
    if (!is_store_)
      return runs.load(builder_, start, runs.repeat() ? word_order(words_) : memory_order(words_));
    const auto store = [&](bool streams) {
      runs.store(builder_, start, stored, streams);
      return Vectors{};
    };
    if (!runs.is_dense()) return store(false);
    return builder_.choose(
        builder_.CreateNot(should_stream(builder_, access_, start(0), bytes_)), [&] { return store(false); },
        [&] { return store(true); });
  }

  /// Gives a lane's offset. Many come faster out of memory than out of a vector.
  std::function<Value*(unsigned lane)> run_starts() {
    if (simdgroup_width / pattern_.run <= most_scalar_starts)
      return [this](unsigned lane) { return builder_.in_lane(address_.offset, lane); };
    builder_.CreateAlignedStore(builder_.lanes(address_.offset), builder_.scratch(1), llvm::Align(64));
    return [this](unsigned lane) {
      llvm::Type* type = address_.offset->getType();
      return builder_.CreateLoad(type, builder_.CreateConstGEP1_32(type, builder_.scratch(1), lane));
    };
  }

  /// Private memory: inactive lanes have theirs too, and no other thread can see it rewritten.
  Vectors own_vector(const Vectors& stored) {
    Value* pointer = lane_zero_pointer();
    const auto present = [&] { return builder_.CreateAlignedLoad(vector_type(), pointer, unaligned); };
    if (!is_store_) return {present()};
    const auto store = [&](Value* value) {
      builder_.CreateAlignedStore(value, pointer, unaligned);
      return Vectors{};
    };
    // LLVM makes a masked store of the blend, which is slow where there are no mask registers.
    return builder_.choose(
        builder_.unit().has_masks ? builder_.getFalse() : builder_.all_are_active(),
        [&] { return store(stored.front()); },
        [&] { return store(builder_.blend(builder_.mask(), stored.front(), present())); });
  }

  /// How many words lie from each lane's first to the next's, if a masked store can skip the gaps. Or else 0.
  unsigned spaced_words() const {
    constexpr std::int64_t widest_step = 16;
    const std::int64_t step = pattern_.offsets[1];
    if (!is_store_ || !builder_.unit().has_masks || is_interleaved_access(access_) || step < bytes_ ||
        step > widest_step || !llvm::isPowerOf2_64(step)) {
      return 0;
    }
    for (const auto& [lane, offset] : llvm::enumerate(pattern_.offsets)) {
      if (offset != static_cast<std::int64_t>(lane) * step) return 0;
    }
    return step * words_ / bytes_;
  }

  Vectors store_spaced(const Vectors& words, unsigned step) {
    return masked_vectors(rearrange(builder_, words, word_order(words_), memory_order(step)), step);
  }

  /// In memory order, where each lane's words start `step` words behind the last lane's.
  Vectors masked_vectors(const Vectors& stored, unsigned step) {
    Value* start = lane_zero_pointer();
    Value* lanes = builder_.to_lanes(builder_.mask());
    Vectors loaded;
    for (unsigned index = 0; index < step; ++index) {
      llvm::SmallVector<int, simdgroup_width> owners;
      for (unsigned word = index * simdgroup_width; owners.size() < simdgroup_width; ++word)
        owners.push_back(word % step < words_ ? word / step : simdgroup_width);
      Value* mask =
          builder_.CreateShuffleVector(lanes, llvm::Constant::getNullValue(lanes->getType()), owners);
      Value* pointer = builder_.CreateConstGEP1_32(vector_type(), start, index);
      if (is_store_) {
        builder_.CreateMaskedStore(stored[index], pointer, unaligned, mask);
      } else {
        loaded.push_back(builder_.CreateMaskedLoad(vector_type(), pointer, unaligned, mask, zeros()));
      }
    }
    return loaded;
  }

  Vectors gather_or_scatter(const Vectors& stored) {
    const auto [start, offsets] = start_and_offsets();
    Value* pointers = start ? builder_.CreatePtrAdd(start, offsets)
                            : builder_.CreateIntToPtr(offsets, LaneBuilder::wide(builder_.getPtrTy()));
    Value* mask = builder_.to_lanes(builder_.mask());
    if (!is_store_) return {builder_.CreateMaskedGather(vector_type(), pointers, unaligned, mask, zeros())};
    builder_.CreateMaskedScatter(stored.front(), pointers, unaligned, mask);
    return {};
  }

  llvm::Constant* zeros() const { return llvm::Constant::getNullValue(vector_type()); }

  /// One pointer and each lane's distance from it; or where lanes have different roots, null and their
  /// addresses.
  std::pair<Value*, Value*> start_and_offsets() {
    if (has_fixed_offsets()) return {lane_zero_pointer(), shape_.offset_vector(builder_.getInt32Ty())};
    if (builder_.is_uniform(address_.root)) return {root(), builder_.lanes(address_.offset)};
    llvm::Type* addresses = LaneBuilder::wide(builder_.getInt64Ty());
    Value* roots = builder_.CreatePtrToInt(builder_.lanes(address_.root), addresses);
    return {nullptr,
            builder_.CreateAdd(roots, builder_.CreateSExt(builder_.lanes(address_.offset), addresses))};
  }

  /// For the offsets of `start_and_offsets`.
  std::array<Value*, 2> position_and_limit() {
    if (!builder_.is_uniform(address_.root)) {
      return {builder_.getInt64(0),
              builder_.CreateSExt(check_.holds_lanes(address_.offset, bytes_), builder_.getInt64Ty())};
    }
    llvm::Type* type = address_.offset->getType();
    Value* start = has_fixed_offsets() ? builder_.base(address_.offset) : llvm::Constant::getNullValue(type);
    return {check_.position(start), check_.limit(type, bytes_)};
  }

  /// The vectors are in word order if `moves` is the number of words, and in memory order if it is 1.
  Vectors copy_lanes(const Vectors& stored, unsigned moves, bool is_dense = false,
                     const Runs* runs = nullptr) {
    llvm::Module& module = *builder_.GetInsertBlock()->getModule();
    const llvm::Align alignment(32);
    const auto [start, offsets] = start_and_offsets();
    Value* table = builder_.scratch(1);
    if (auto* fixed = llvm::dyn_cast<llvm::Constant>(offsets)) {
      table = builder_.create_table(fixed);
    } else {
      builder_.CreateAlignedStore(offsets, table, alignment);
    }
    const auto packed = [&](unsigned index) {
      return builder_.CreateConstGEP1_32(vector_type(), builder_.scratch(0), index);
    };
    for (const auto& [index, vector] : llvm::enumerate(stored))
      builder_.CreateAlignedStore(vector, packed(index), alignment);
    LaneCopy copy{is_store_, moves, bytes_ / moves, offsets->getType()->getScalarSizeInBits(), is_dense};
    Value* base = start ? start : llvm::ConstantPointerNull::get(builder_.getPtrTy());
    llvm::SmallVector<Value*, 6> arguments{builder_.scratch(0), base, table, builder_.mask()};
    if (check_.is_needed()) {
      llvm::append_range(arguments, position_and_limit());
      copy.bound_bits = arguments.back()->getType()->getIntegerBitWidth();
    }
    builder_.CreateCall(runs ? run_copy_function(builder_, *runs, copy) : lane_copy_function(module, copy),
                        arguments);
    Vectors loaded;
    for (unsigned index = 0; !is_store_ && index < words_; ++index) {
      loaded.push_back(builder_.CreateAlignedLoad(vector_type(), packed(index), alignment));
    }
    return loaded;
  }

  LaneBuilder& builder_;
  llvm::Instruction& access_;
  ir::Address address_;
  ir::LaneShape shape_;
  llvm::Type* type_;
  unsigned bytes_;
  ir::LanePattern pattern_;
  unsigned words_;
  llvm::Type* word_type_;
  bool is_store_;
  const llvm::BasicBlock* first_block_;
  ReadCheck check_;
};

/// Where lanes store different values in one place, the last lane's stays.
Value* last_active_value(LaneBuilder& builder, Value* original) {
  if (builder.is_uniform(original)) return builder.base(original);
  Value* lanes_above =
      builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, builder.mask(), builder.getTrue());
  return builder.CreateExtractElement(builder.lanes(original),
                                      builder.CreateXor(lanes_above, simdgroup_width - 1));
}

}  // namespace

Value* widen_access(LaneBuilder& builder, llvm::Instruction& access) {
  Value* pointer = llvm::getLoadStorePointerOperand(&access);
  const bool is_load = llvm::isa<llvm::LoadInst>(access);
  if (builder.is_uniform(pointer)) {
    if (is_load)
      return builder.CreateAlignedLoad(access.getType(), safe_uniform_pointer(builder, access), unaligned,
                                       access.isVolatile());
    Value* value = last_active_value(builder, access.getOperand(0));
    builder.CreateAlignedStore(value, builder.base(pointer), unaligned, access.isVolatile());
    return nullptr;
  }
  // Masked accesses cannot be volatile. A fence for one thread holds them in place, and costs no instruction.
  const auto pin = [&] {
    if (access.isVolatile())
      builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent, llvm::SyncScope::SingleThread);
  };
  pin();
  LaneAccess lanes(builder, access);
  Value* loaded = is_load ? lanes.load() : nullptr;
  if (!is_load) lanes.store();
  pin();
  return loaded;
}

}  // namespace galvan::cpu
