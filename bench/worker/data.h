#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <type_traits>
#include <vector>

namespace galvan::bench {

/// What a buffer holds: one period of bytes, repeated up to `size`. So gigabytes are made at the speed of a
/// copy.
struct Data {
  std::size_t size = 0;
  std::shared_ptr<const std::vector<std::byte>> period;

  static Data filled(std::size_t size, std::uint8_t byte) {
    return {size, std::make_shared<std::vector<std::byte>>(1 << 22, std::byte{byte})};
  }
};

/// Floats are spread over [-1, 1), and integers over their whole range.
template <typename T>
class RandomArray {
 public:
  /// A prime, so that no two rows or tiles are alike.
  static constexpr std::size_t period = 1'048'573;

  RandomArray(std::size_t count, std::mt19937& engine) {
    auto bytes = std::make_shared<std::vector<std::byte>>(std::min(count, period) * sizeof(T));
    values_ = {reinterpret_cast<T*>(bytes->data()), std::min(count, period)};
    for (T& value : values_) {
      const auto bits = static_cast<std::int32_t>(engine());
      value =
          std::is_integral_v<T> ? static_cast<T>(bits) : static_cast<T>(static_cast<float>(bits) * 0x1p-31F);
    }
    data_ = {count * sizeof(T), std::move(bytes)};
  }

  const Data& data() const { return data_; }
  double operator[](std::size_t i) const { return static_cast<double>(values_[i % period]); }

 private:
  Data data_;
  std::span<T> values_;
};

}  // namespace galvan::bench
