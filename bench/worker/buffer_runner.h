#pragma once

#include <algorithm>
#include <cstdint>
#include <variant>
#include <vector>

#include "galvan/buffer.h"
#include "galvan/queue.h"
#include "runner.h"

namespace galvan::bench {

/// Keeps a workload's data in Galvan's buffers, so that a peer works on the same kind of memory.
class BufferRunner : public Runner {
 public:
  using Value = std::variant<Buffer, std::uint32_t, float>;

  explicit BufferRunner(const Job& job, Storage storage = Storage::device)
      : output_(upload(job.device, job.workload.output, storage)) {
    for (const auto& argument : job.workload.arguments) {
      values_.push_back(std::visit(
          [&]<typename T>(const T& value) -> Value {
            if constexpr (std::is_same_v<T, Data>) {
              return upload(job.device, value, storage);
            } else if constexpr (std::is_same_v<T, Output>) {
              return output_;
            } else {
              return value;
            }
          },
          argument));
    }
  }

  void read_output(std::size_t offset, std::span<std::byte> bytes) const override {
    output_.slice(offset).read_bytes(bytes);
  }

 protected:
  /// The kernel's arguments.
  const std::vector<Value>& values() const { return values_; }
  const Buffer& buffer(std::size_t index) const { return std::get<Buffer>(values_.at(index)); }

 private:
  static Buffer upload(const Device& device, const Data& data, Storage storage) {
    const Buffer buffer(device, data.size, {storage});
    std::size_t filled = std::min(data.period->size(), data.size);
    buffer.write_bytes(std::span(*data.period).first(filled));
    const Queue queue(device);
    for (; filled < data.size; filled *= 2) {
      queue.copy(buffer.slice(0, std::min(filled, data.size - filled)), buffer.slice(filled));
    }
    queue.synchronize();
    return buffer;
  }

  Buffer output_;
  std::vector<Value> values_;
};

}  // namespace galvan::bench
