#include "codegen/ptx/matrix/matrix_products.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <map>
#include <set>

#include "codegen/gpu/shuffled_products.h"
#include "codegen/ptx/matrix/tile_reader.h"

namespace galvan::ptx {
namespace {

namespace intrinsic = llvm::Intrinsic;
namespace matrix = ir::matrix;
using gpu::Fragment;
using llvm::Value;
using matrix::fragment_of;
using matrix::Product;
using matrix::tile_side;
using Words = llvm::SmallVector<Value*, 10>;

/// The hardware that a product runs on.
enum class Unit {
  floats,
  half,
  bfloat,
  tf32,
  /// One factor has 16 bits, and so is exact in TF32. The other is taken as the sum of two TF32 numbers.
  split,
};

bool is_narrow(const Value& factor) {
  return matrix::Type::of(factor)->element->is16bitFPTy();
}

Unit unit_for(const Product& product, const Warp& warp) {
  if (!warp.reorders_lanes()) return Unit::floats;
  const llvm::Type* element = matrix::Type::of(*product.a())->element;
  if (!element->isFloatTy() && element == matrix::Type::of(*product.b())->element)
    return element->isHalfTy() ? Unit::half : Unit::bfloat;
  if (product.allows_tf32()) return Unit::tf32;
  return is_narrow(*product.a()) != is_narrow(*product.b()) ? Unit::split : Unit::floats;
}

matrix::Shape largest_shape(const Product& product, const Warp& warp) {
  if (unit_for(product, warp) == Unit::floats) return {};
  // That is two instructions or more, whose right factors one `ldmatrix` reads.
  return {.rows = 16, .columns = 16, .depth = 16};
}

intrinsic::ID mma_instruction(Unit unit, unsigned depth) {
  if (unit == Unit::tf32) return intrinsic::nvvm_mma_m16n8k8_row_col_tf32;
  if (unit == Unit::half) {
    return depth == 8 ? intrinsic::nvvm_mma_m16n8k8_row_col_f32_f32
                      : intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32;
  }
  return depth == 8 ? intrinsic::nvvm_mma_m16n8k8_row_col_bf16 : intrinsic::nvvm_mma_m16n8k16_row_col_bf16;
}

class WarpProducts final : public gpu::ShuffledProducts {
 public:
  WarpProducts(llvm::IRBuilder<>& builder, const Warp& warp)
      : ShuffledProducts(builder, warp), builder_(builder), warp_(warp), tiles_(builder, warp) {}

  // An instruction has 16 rows. A product with eight leaves the lower ones zero.
  matrix::Elements multiply(const Product& product) override {
    const Unit unit = unit_for(product, warp_);
    if (unit == Unit::floats) return ShuffledProducts::multiply(product);
    const matrix::Elements sums = matrix::inserted_elements(*product.c());
    if (unit == Unit::split) return multiply_split(product, sums);
    if (unit == Unit::tf32)
      return multiply_tf32(product, right_by_columns(product), sums,
                           [&](Value* element) { return round_to_tf32(element); });
    const Words left = packed_left(product);
    return call_mmas(mma_instruction(unit, product.shape().depth), product, left,
                     pack_all(right_tiles(product), /*by_columns=*/true), sums);
  }

 private:
  /// One for each column of tiles, with its share of `right`.
  matrix::Elements call_mmas(intrinsic::ID instruction, const Product& product, const Words& left,
                             llvm::ArrayRef<Value*> right, matrix::Elements sums) {
    llvm::Function* mma =
        intrinsic::getOrInsertDeclaration(builder_.GetInsertBlock()->getModule(), instruction);
    const matrix::Type type = *matrix::Type::of(product);
    const std::size_t share = right.size() * tile_side / type.columns;
    for (unsigned column = 0; column < type.columns; column += tile_side) {
      Words arguments = left;
      llvm::append_range(arguments, right.slice(column / tile_side * share, share));
      llvm::SmallVector<Value**, 4> own;
      for (unsigned row = 0; row < type.rows; row += tile_side) {
        for (unsigned element = 0; element < matrix::fragment_size; ++element)
          arguments.push_back(*own.emplace_back(&sums[type.index_at({row, column}) + element]));
      }
      arguments.resize(mma->arg_size(), builder_.getInt32(0));
      for (const auto& [argument, parameter] : llvm::zip(arguments, mma->args()))
        argument = builder_.CreateBitCast(argument, parameter.getType());
      Value* results = builder_.CreateCall(mma, arguments);
      for (const auto& [index, sum] : llvm::enumerate(own))
        *sum = builder_.CreateExtractValue(results, index);
    }
    return sums;
  }

  /// Column after column.
  static std::vector<Fragment> right_tiles(const Product& product) {
    std::vector<Fragment> tiles;
    for (unsigned column = 0; column < product.shape().columns / tile_side; ++column) {
      for (unsigned step = 0; step < product.shape().depth / tile_side; ++step)
        tiles.push_back(fragment_of(*product.b(), step, column));
    }
    return tiles;
  }

  gpu::Line row_of(const Fragment& a) override {
    const auto row = tiles_.read_row(a);
    return row ? *row : ShuffledProducts::row_of(a);
  }

  gpu::Line column_of(const Fragment& b, unsigned element) override {
    const auto column = tiles_.read_column(b, element);
    return column ? *column : ShuffledProducts::column_of(b, element);
  }

  Value* pack(const Fragment& fragment) {
    Value* pair = llvm::PoisonValue::get(llvm::FixedVectorType::get(fragment[0]->getType(), fragment.size()));
    for (const auto& [index, element] : llvm::enumerate(fragment))
      pair = builder_.CreateInsertElement(pair, element, index);
    return builder_.CreateBitCast(pair, builder_.getInt32Ty());
  }

  Value* pack_transposed(const Fragment& fragment) {
    Value*& transposed = transposes_[fragment];
    if (!transposed) {
      auto* type = llvm::FunctionType::get(builder_.getInt32Ty(), {builder_.getInt32Ty()}, false);
      llvm::CallInst* call = builder_.CreateCall(
          llvm::InlineAsm::get(type, "movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;", "=r,r", false),
          pack(fragment));
      call->setConvergent();
      call->setDoesNotAccessMemory();
      transposed = call;
    }
    return transposed;
  }

  llvm::SmallVector<Value*, 4> pack_all(const std::vector<Fragment>& fragments, bool by_columns) {
    llvm::SmallVector<Value*, 4> words = tiles_.read_packed(fragments, by_columns);
    if (!words.empty()) return words;
    for (const Fragment& fragment : fragments) {
      if (const auto alone = tiles_.read_packed({fragment}, by_columns); !alone.empty()) {
        words.push_back(alone[0]);
      } else {
        words.push_back(by_columns ? pack_transposed(fragment) : pack(fragment));
      }
    }
    return words;
  }

  Value* round_to_tf32(Value* element) {
    if (!element->getType()->isFloatTy()) return as_float(element);
    Value*& rounded = rounded_[element];
    if (!rounded) rounded = warp_.round_to_tf32(builder_, element);
    return rounded;
  }

  /// Of the left factor's tiles at `step` along k. The instruction deals out k in another order than a lane's
  /// pair has. That does no harm, as long as the left and the right matrix agree.
  Words tf32_left(const Product& product, unsigned step, llvm::function_ref<Value*(Value*)> term) {
    const unsigned halves = product.shape().rows / tile_side;
    Words words;
    for (unsigned element = 0; element < matrix::fragment_size; ++element) {
      for (unsigned half = 0; half < halves; ++half)
        words.push_back(term(fragment_of(*product.a(), half, step)[element]));
      if (halves == 1) words.push_back(builder_.getInt32(0));
    }
    return words;
  }

  /// The lane's pair of each transposed tile of the right factor.
  std::vector<Fragment> right_by_columns(const Product& product) {
    std::vector<Fragment> tiles = right_tiles(product);
    if (is_narrow(*product.b())) {
      for (const auto& [tile, word] : llvm::zip(tiles, pack_all(tiles, /*by_columns=*/true))) {
        Value* pair =
            builder_.CreateBitCast(word, llvm::FixedVectorType::get(tile[0]->getType(), tile.size()));
        for (auto [index, element] : llvm::enumerate(tile))
          element = builder_.CreateExtractElement(pair, index);
      }
      return tiles;
    }
    for (Fragment& tile : tiles) {
      const auto read = tiles_.read_transposed(tile);
      tile = read ? *read : transposed(tile);
    }
    return tiles;
  }

  /// `tiles` come from `right_by_columns`, and `term` gives what stands for an element.
  matrix::Elements multiply_tf32(const Product& product, const std::vector<Fragment>& tiles,
                                 matrix::Elements sums, llvm::function_ref<Value*(Value*)> term) {
    const unsigned steps = product.shape().depth / tile_side;
    for (unsigned step = 0; step < steps; ++step) {
      Words right;
      for (std::size_t tile = step; tile < tiles.size(); tile += steps)
        llvm::append_range(right, llvm::map_range(tiles[tile], term));
      sums = call_mmas(mma_instruction(Unit::tf32, tile_side), product, tf32_left(product, step, term), right,
                       sums);
    }
    return sums;
  }

  /// The two terms of a float keep 22 of its bits, as the hardware cuts the smaller one short. The larger
  /// lies strictly nearer zero than the float, so that both have its sign, and an infinite factor gives no
  /// NaN.
  Value* term_of(Value* element, bool is_larger) {
    if (!element->getType()->isFloatTy()) return as_float(element);
    auto& [larger, smaller] = terms_[element];
    if (!larger) {
      constexpr std::uint32_t dropped_bits = (1 << 13) - 1;
      Value* is_nonzero = builder_.CreateFCmpONE(element, llvm::ConstantFP::getZero(element->getType()));
      Value* bits = builder_.CreateSub(builder_.CreateBitCast(element, builder_.getInt32Ty()),
                                       builder_.CreateZExt(is_nonzero, builder_.getInt32Ty()));
      larger = builder_.CreateBitCast(builder_.CreateAnd(bits, builder_.getInt32(~dropped_bits)),
                                      element->getType());
      smaller = builder_.CreateFSub(element, larger);
    }
    return is_larger ? larger : smaller;
  }

  // The tensor cores cut their sums short, which would add up in a long one. So only a product's own terms
  // are summed there.
  matrix::Elements multiply_split(const Product& product, matrix::Elements sums) {
    const std::vector<Fragment> tiles = right_by_columns(product);
    matrix::Elements own(sums.size(), llvm::ConstantFP::getZero(builder_.getFloatTy()));
    for (const bool is_larger : {false, true})
      own = multiply_tf32(product, tiles, own, [&](Value* element) { return term_of(element, is_larger); });
    for (auto [sum, term] : llvm::zip(sums, own)) {
      // Attention scales its sums in front of each product.
      auto* scaled = llvm::dyn_cast<llvm::BinaryOperator>(sum);
      sum = scaled && scaled->getOpcode() == llvm::Instruction::FMul
                ? builder_.CreateFMA(scaled->getOperand(0), scaled->getOperand(1), term)
                : builder_.CreateFAdd(sum, term);
    }
    return sums;
  }

  Words packed_left(const Product& product) {
    const unsigned halves = product.shape().rows / tile_side;
    std::vector<Fragment> left;
    for (unsigned step = 0; step < product.shape().depth / tile_side; ++step) {
      for (unsigned half = 0; half < halves; ++half) left.push_back(fragment_of(*product.a(), half, step));
    }
    Words words;
    for (Value* word : pack_all(left, /*by_columns=*/false)) {
      words.push_back(word);
      if (halves == 1) words.push_back(builder_.getInt32(0));
    }
    return words;
  }

  llvm::IRBuilder<>& builder_;
  const Warp& warp_;
  TileReader tiles_;
  std::map<Fragment, Value*> transposes_;
  llvm::DenseMap<Value*, Value*> rounded_;
  llvm::DenseMap<Value*, std::pair<Value*, Value*>> terms_;
};

}  // namespace

void merge_products(llvm::Function& function, const Warp& warp) {
  matrix::merge_products(function, [&](const Product& product) { return largest_shape(product, warp); });
}

bool lower_matrices(llvm::Function& function, const Warp& warp) {
  std::set<Unit> units;
  const auto limit = [&](const Product& product) {
    units.insert(unit_for(product, warp));
    return largest_shape(product, warp);
  };
  matrix::lower_to_elements(function, limit, [&](llvm::IRBuilder<>& builder) {
    return std::make_unique<WarpProducts>(builder, warp);
  });
  return !units.empty() && !units.contains(Unit::floats);
}

ir::tiling::Budget tile_budget(const TileFacts& facts) {
  // Two groups share a multiprocessor, so that one multiplies while the other fills its tiles.
  constexpr std::uint64_t register_file_bytes = 4 << 16;
  constexpr std::uint64_t most_bytes = 4 << 8;
  // For factors and addresses.
  constexpr std::uint64_t spare_bytes = 4 * 56;
  const std::uint64_t bytes =
      std::clamp(register_file_bytes / (2 * facts.threads()), spare_bytes, most_bytes);
  ir::tiling::Budget budget{.sum_bytes = bytes / 8 * 5,
                            .register_bytes = bytes - spare_bytes,
                            .threadgroup_bytes = facts.most_bytes};
  for (auto [bit, own] : llvm::enumerate(budget.lane_bits))
    own = std::countr_zero(matrix::apple_layout.lane_at(tensor_core_layout.position(1U << bit)));
  return budget;
}

}  // namespace galvan::ptx
