#include "codegen/gpu/shuffled_products.h"

#include "codegen/gpu/simdgroup.h"

namespace galvan::gpu {
namespace {

using llvm::Value;

// In Apple's layout, bits 4, 2 and 1 of a lane are its row, and bits 3 and 0 its pair of columns.
constexpr unsigned row_bits = 0b10110;
constexpr unsigned column_bits = 0b01001;

}  // namespace

Value* ShuffledProducts::fetch(Value* value, unsigned kept_bits, unsigned other_bits) {
  Value*& fetched = shuffles_[{value, kept_bits, other_bits}];
  if (!fetched) {
    Value* lane = hardware_.metal_index(builder_, hardware_.own_lane(builder_));
    Value* source = builder_.CreateOr(builder_.CreateAnd(lane, kept_bits), other_bits);
    fetched = Simdgroup(builder_, hardware_, all_lanes(builder_)).shuffle(value, source);
  }
  return fetched;
}

Line ShuffledProducts::row_of(const Fragment& a) {
  Line row{};
  for (unsigned k = 0; k < 8; ++k) row[k] = fetch(a[k & 1], row_bits, (k & 4) << 1 | (k & 2) >> 1);
  return row;
}

Line ShuffledProducts::column_of(const Fragment& b, unsigned element) {
  Line column{};
  for (unsigned k = 0; k < 8; ++k) column[k] = fetch(b[element], column_bits, (k & 4) << 2 | (k & 3) << 1);
  return column;
}

Fragment ShuffledProducts::transposed(const Fragment& matrix) {
  const auto [known, is_new] = transposes_.try_emplace(matrix);
  if (!is_new) return known->second;
  Value* lane = hardware_.metal_index(builder_, hardware_.own_lane(builder_));
  // Bit 1 of a lane is the lowest of its row, which now chooses the element. The other two bits of the row
  // change places with those of the column.
  Value* is_odd_row = builder_.CreateIsNotNull(builder_.CreateAnd(lane, 0b00010));
  Value* holder = builder_.CreateOr({builder_.CreateShl(builder_.CreateAnd(lane, 0b01000), 1),
                                     builder_.CreateLShr(builder_.CreateAnd(lane, 0b10000), 1),
                                     builder_.CreateShl(builder_.CreateAnd(lane, 0b00001), 2),
                                     builder_.CreateLShr(builder_.CreateAnd(lane, 0b00100), 2)});
  Simdgroup simdgroup(builder_, hardware_, all_lanes(builder_));
  for (unsigned element = 0; element < 2; ++element) {
    Value* source = builder_.CreateOr(holder, element << 1);
    Value* even = simdgroup.shuffle(matrix[0], source);
    known->second[element] = builder_.CreateSelect(is_odd_row, simdgroup.shuffle(matrix[1], source), even);
  }
  return known->second;
}

Value* ShuffledProducts::multiply(const Line& row, const Line& column, Value* sum) {
  for (unsigned k = 0; k < 8; ++k) sum = builder_.CreateFMA(row[k], column[k], sum);
  return sum;
}

Fragment ShuffledProducts::multiply(const Fragment& a, const Fragment& b, const Fragment& c) {
  const Line row = row_of(a);
  return {multiply(row, column_of(b, 0), c[0]), multiply(row, column_of(b, 1), c[1])};
}

}  // namespace galvan::gpu
