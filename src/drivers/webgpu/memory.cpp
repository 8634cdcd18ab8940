#include "drivers/webgpu/memory.h"

#include <algorithm>
#include <atomic>

#include "support/arithmetic.h"

namespace galvan::driver::webgpu {
namespace {

std::uint64_t reserve_addresses(std::uint64_t size) {
  static std::atomic<std::uint64_t> next = std::uint64_t{1} << 32;
  return next.fetch_add(round_up(size, 256));
}

// Two commands that were lent the same memory at once would each start from what the other had not yet
// changed.
std::mutex loan_mutex;

}  // namespace

GpuMemory::GpuMemory(Context& context, Transfers& transfers, std::size_t size, bool host_visible)
    : transfers_(transfers),
      buffer_(context.create_buffer(size, usage::storage | usage::copy_source | usage::copy_target)),
      address_(reserve_addresses(buffer_.size)),
      host_(host_visible ? std::make_unique<std::byte[]>(buffer_.size) : nullptr) {}

void GpuMemory::read(std::size_t offset, std::span<std::byte> bytes) const {
  if (!host_) return transfers_.read(buffer(), offset, bytes);
  std::copy_n(host_.get() + offset, bytes.size(), bytes.data());
}

void GpuMemory::write(std::size_t offset, std::span<const std::byte> bytes) {
  if (!host_) return transfers_.write(buffer(), offset, bytes);
  std::ranges::copy(bytes, host_.get() + offset);
}

BufferView Loan::lend(const Memory& memory) {
  const auto& own = static_cast<const GpuMemory&>(memory);
  const std::byte* const host = own.host_address();
  if (host != nullptr && std::ranges::find(lent_, &own, &Lent::memory) == lent_.end()) {
    if (!turn_) turn_ = std::unique_lock(loan_mutex);
    lent_.push_back({&own, {host, host + own.buffer().size}});
    transfers_.write(own.buffer(), 0, lent_.back().before);
  }
  return own.buffer();
}

void Loan::take_back() {
  for (const auto& [memory, before] : lent_) {
    std::vector<std::byte> after(before.size());
    transfers_.read(memory->buffer(), 0, after);
    // Another thread may meanwhile have written the bytes that the command left alone.
    std::byte* const host = memory->host_address();
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (after[i] != before[i]) host[i] = after[i];
    }
  }
}

}  // namespace galvan::driver::webgpu
