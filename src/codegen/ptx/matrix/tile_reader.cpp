#include "codegen/ptx/matrix/tile_reader.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "ir/kernel.h"
#include "ir/matrix/fold.h"

namespace galvan::ptx {
namespace {

using gpu::Fragment;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;
namespace matrix = ir::matrix;

constexpr int line_alignment = 16;
/// So many bits tell apart the addresses of threadgroup memory.
constexpr unsigned address_bits = 16;
static_assert(max_threadgroup_bytes <= 1 << (address_bits - 1));

bool is_readable(const matrix::Location& location, matrix::Type type) {
  const auto& [row, column, tile_row, tile_column] = location.strides;
  const std::int64_t pitch = column == type.element_bytes() ? row : column;
  return location.pointer->getType()->getPointerAddressSpace() == ir::threadgroup_space &&
         llvm::is_contained({row, column}, type.element_bytes()) && location.alignment >= line_alignment &&
         (pitch | tile_row | tile_column) % line_alignment == 0;
}

bool may_change_tiles(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return instruction.mayWriteToMemory() && !is_warp_barrier(instruction) &&
         !(call && call->onlyAccessesInaccessibleMemory());
}

intrinsic::ID ldmatrix(std::size_t count, bool transposes) {
  if (count == 1) {
    return transposes ? intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x1_trans_b16
                      : intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x1_b16;
  }
  if (count == 2) {
    return transposes ? intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x2_trans_b16
                      : intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x2_b16;
  }
  return transposes ? intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16
                    : intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16;
}

}  // namespace

void fold_conversions(llvm::Function& function, bool lanes_in_one_row) {
  const auto bits_of = [](llvm::Instruction& access) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access);
    return load && load->getPointerAddressSpace() == ir::threadgroup_space ? address_bits : 0;
  };
  matrix::fold_conversions(function, lanes_in_one_row, [&](ir::AddressAnalysis&) {
    return matrix::AccessRules{.address_bits = bits_of, .accepts = is_readable};
  });
}

TileReader::TileReader(llvm::IRBuilder<>& builder, const Warp& warp)
    : builder_(builder), warp_(warp), forms_(builder.GetInsertBlock()->getDataLayout()) {
  llvm::Instruction* write = builder.GetInsertBlock()->getTerminator();
  for (llvm::Instruction& instruction : llvm::reverse(*builder.GetInsertBlock())) {
    if (may_change_tiles(instruction)) write = &instruction;
    next_writes_[&instruction] = write;
  }
}

Value* TileReader::lane() {
  return warp_.own_lane(builder_);
}

Value* TileReader::own_row() {
  return tensor_core_layout.row_of_lane().emit(builder_, lane());
}

Value* TileReader::own_column() {
  return tensor_core_layout.column_of_lane().emit(builder_, lane());
}

Value* TileReader::offset_by(Value* address, Value* count, std::int64_t stride) {
  return builder_.CreatePtrAdd(
      address, builder_.CreateMul(count, llvm::ConstantInt::getSigned(count->getType(), stride)));
}

// A load in the product's own block is made by all lanes together.
std::optional<TileReader::Place> TileReader::locate(const Fragment& fragment) {
  const auto tile = matrix::as_tile(fragment);
  const auto* load = tile ? llvm::dyn_cast<matrix::Load>(tile->matrix) : nullptr;
  if (!load || !warp_.reorders_lanes() || !is_readable(load->location(), load->type()) ||
      next_write(*load) != next_write(*builder_.GetInsertPoint())) {
    return std::nullopt;
  }

  const auto [pointer, strides, alignment] = load->location();
  const std::int64_t corner = strides.offset(load->type().position(0, tile->index));
  const ir::LinearForm address = forms_.of(*pointer, address_bits);
  for (const auto& [index, family] : llvm::enumerate(families_)) {
    const auto distance = address.distance_from(family.first_address);
    if (distance && family.strides == strides) return Place{index, *distance + corner};
  }
  Value* origin = offset_by(pointer, own_row(), -strides.row);
  origin = offset_by(origin, own_column(), -strides.column);
  // The mask changes nothing, but shows later passes the alignment.
  origin = builder_.CreateIntrinsic(origin->getType(), intrinsic::ptrmask,
                                    {origin, builder_.getInt64(-line_alignment)});
  families_.push_back({strides, address, origin});
  return Place{families_.size() - 1, corner};
}

// A lane now reads elements that the source had other lanes load, and perhaps write before or after that.
void TileReader::order_with_writes() {
  llvm::Instruction* write = next_write(*builder_.GetInsertPoint());
  if (!ordered_writes_.insert(write).second) return;
  warp_.synchronize(builder_, gpu::all_lanes(builder_));
  llvm::IRBuilder<> before_write(write);
  warp_.synchronize(before_write, gpu::all_lanes(builder_));
}

llvm::SmallVector<Value*, 4> TileReader::read_packed(const std::vector<Fragment>& fragments,
                                                     bool by_columns) {
  llvm::SmallVector<Value*, 4>& words = packed_[{fragments, by_columns}];
  if (!words.empty()) return words;
  llvm::SmallVector<Place, 4> places;
  for (const Fragment& fragment : fragments) {
    const auto place = locate(fragment);
    if (!place) return {};
    places.push_back(*place);
  }
  const matrix::Strides strides = families_[places[0].family].strides;
  if (llvm::any_of(places, [&](Place place) { return families_[place.family].strides != strides; }))
    return {};
  const bool lines_are_columns = strides.column != sizeof(std::uint16_t);

  // Each run of eight lanes gives the addresses of one tile's lines. The first distance is added last, so
  // that other reads can share the rest.
  Value* tile = builder_.CreateAnd(builder_.CreateLShr(lane(), 3), places.size() - 1);
  Value* origin = families_[places[0].family].first_origin;
  for (unsigned i = 1; i < places.size(); ++i) {
    Value* own = builder_.CreatePtrAdd(families_[places[i].family].first_origin,
                                       builder_.getInt64(places[i].distance - places[0].distance));
    origin = builder_.CreateSelect(builder_.CreateICmpEQ(tile, builder_.getInt32(i)), own, origin);
  }
  Value* line =
      offset_by(origin, builder_.CreateAnd(lane(), 7), lines_are_columns ? strides.column : strides.row);
  line = builder_.CreatePtrAdd(line, builder_.getInt64(places[0].distance));

  order_with_writes();
  llvm::CallInst* call = builder_.CreateIntrinsic(ldmatrix(places.size(), by_columns != lines_are_columns),
                                                  {line->getType()}, {line});
  call->setConvergent();
  for (unsigned i = 0; i < places.size(); ++i) {
    words.push_back(places.size() == 1 ? call : builder_.CreateExtractValue(call, i));
  }
  return words;
}

std::optional<gpu::Line> TileReader::read_row(const Fragment& fragment) {
  return read_line(fragment, false, 0);
}

std::optional<gpu::Line> TileReader::read_column(const Fragment& fragment, unsigned element) {
  return read_line(fragment, true, element);
}

Value* TileReader::read_float(Value* start, std::int64_t offset) {
  return builder_.CreateLoad(builder_.getFloatTy(), builder_.CreatePtrAdd(start, builder_.getInt64(offset)));
}

std::optional<Fragment> TileReader::read_transposed(const Fragment& fragment) {
  const auto known = transposes_.find(fragment);
  if (known != transposes_.end()) return known->second;
  const auto place = fragment[0]->getType()->isFloatTy() ? locate(fragment) : std::nullopt;
  if (!place) return std::nullopt;
  const auto& [strides, first_address, origin] = families_[place->family];

  Value* start = offset_by(origin, own_row(), strides.column);
  start = offset_by(start, own_column(), strides.row);
  order_with_writes();
  return transposes_[fragment] = {read_float(start, place->distance),
                                  read_float(start, place->distance + strides.row)};
}

std::optional<gpu::Line> TileReader::read_line(const Fragment& fragment, bool is_column, unsigned element) {
  const auto known = lines_.find({fragment, is_column, element});
  if (known != lines_.end()) return known->second;
  // With narrower ones, each lane would have to widen all eight elements.
  const auto place = fragment[0]->getType()->isFloatTy() ? locate(fragment) : std::nullopt;
  if (!place) return std::nullopt;
  const auto& [strides, first_address, origin] = families_[place->family];

  Value* start =
      is_column ? offset_by(origin, own_column(), strides.column) : offset_by(origin, own_row(), strides.row);
  order_with_writes();
  gpu::Line& line = lines_[{fragment, is_column, element}];
  for (unsigned k = 0; k < line.size(); ++k)
    line[k] = read_float(
        start, place->distance + (is_column ? strides.offset({k, element}) : strides.offset({0, k})));
  return line;
}

}  // namespace galvan::ptx
