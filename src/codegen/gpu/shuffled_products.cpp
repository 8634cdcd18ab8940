#include "codegen/gpu/shuffled_products.h"

#include "codegen/gpu/simdgroup.h"

namespace galvan::gpu {

using llvm::Value;

Value* ShuffledProducts::fetch(Value* value, unsigned kept_bits, unsigned other_bits) {
  Value*& fetched = shuffles_[{value, kept_bits, other_bits}];
  if (!fetched) {
    Value* lane = hardware_.metal_index(builder_, hardware_.own_lane(builder_));
    Value* source = builder_.CreateOr(builder_.CreateAnd(lane, kept_bits), other_bits);
    fetched = Simdgroup(builder_, hardware_, all_lanes(builder_)).shuffle(value, source);
  }
  return fetched;
}

Fragment ShuffledProducts::multiply(const Fragment& a, const Fragment& b, const Fragment& c) {
  // In Apple's layout, bits 4, 2 and 1 of a lane are its row, and bits 3 and 0 its pair of columns.
  constexpr unsigned row_bits = 0b10110;
  constexpr unsigned column_bits = 0b01001;
  Fragment sums = c;
  for (unsigned k = 0; k < 8; ++k) {
    Value* left = fetch(a[k & 1], row_bits, (k & 4) << 1 | (k & 2) >> 1);
    for (unsigned element = 0; element < 2; ++element) {
      Value* right = fetch(b[element], column_bits, (k & 4) << 2 | (k & 3) << 1);
      sums[element] = builder_.CreateFMA(left, right, sums[element]);
    }
  }
  return sums;
}

}  // namespace galvan::gpu
