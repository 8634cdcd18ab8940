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

Value* ShuffledProducts::multiply(const Line& row, const Line& column, Value* sum) {
  for (unsigned k = 0; k < 8; ++k) sum = builder_.CreateFMA(row[k], column[k], sum);
  return sum;
}

Fragment ShuffledProducts::multiply(const Fragment& a, const Fragment& b, const Fragment& c) {
  const Line row = row_of(a);
  return {multiply(row, column_of(b, 0), c[0]), multiply(row, column_of(b, 1), c[1])};
}

}  // namespace galvan::gpu
