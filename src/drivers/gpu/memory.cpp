#include "drivers/gpu/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace galvan::driver::gpu {
namespace {

std::string allocating(std::size_t size) {
  return fmt::format("allocating {} bytes", size);
}

class DeviceMemory final : public Memory {
 public:
  DeviceMemory(SharedContext context, std::size_t size) : context_(std::move(context)) {
    context_->check(context_->enter()->mem_alloc(&address_, size), allocating(size));
  }
  DeviceMemory(Address wrapped, SharedContext context)
      : context_(std::move(context)), address_(wrapped), is_wrapped_(true) {}
  ~DeviceMemory() override {
    if (!is_wrapped_) context_->enter()->mem_free(address_);
  }

  std::uint64_t address() const override { return address_; }
  std::byte* host_address() const override { return nullptr; }

  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    finish(context_->enter()->memcpy_dtoh_async(bytes.data(), address_ + offset, bytes.size(), stream()),
           "reading a buffer");
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    finish(context_->enter()->memcpy_htod_async(address_ + offset, bytes.data(), bytes.size(), stream()),
           "writing a buffer");
  }
  void clear(std::size_t size) {
    finish(context_->enter()->memset_d8_async(address_, 0, size, stream()), "clearing a buffer");
  }

 private:
  StreamHandle stream() const { return context_->transfer_stream(); }

  void finish(Result started, std::string_view doing) const {
    context_->check(started, doing);
    context_->check(context_->enter()->stream_synchronize(stream()), doing);
  }

  SharedContext context_;
  Address address_ = 0;
  bool is_wrapped_ = false;
};

class PinnedMemory final : public Memory {
 public:
  PinnedMemory(SharedContext context, std::size_t size) : context_(std::move(context)) {
    const auto api = context_->enter();
    context_->check(api->mem_host_alloc(&host_, size, host_alloc_device_map), allocating(size));
    const Result mapped = api->mem_host_get_device_pointer(&address_, host_, 0);
    if (mapped != Result::success) api->mem_free_host(host_);
    context_->check(mapped, "mapping host memory");
    std::fill_n(static_cast<std::byte*>(host_), size, std::byte{0});
  }
  ~PinnedMemory() override { context_->enter()->mem_free_host(host_); }

  std::uint64_t address() const override { return address_; }
  std::byte* host_address() const override { return static_cast<std::byte*>(host_); }

  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    std::copy_n(host_address() + offset, bytes.size(), bytes.data());
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, host_address() + offset);
  }

 private:
  SharedContext context_;
  void* host_ = nullptr;
  Address address_ = 0;
};

}  // namespace

std::unique_ptr<Memory> allocate_memory(SharedContext context, std::size_t size, bool host_visible) {
  size = std::max<std::size_t>(size, 1);
  if (host_visible) return std::make_unique<PinnedMemory>(std::move(context), size);
  auto memory = std::make_unique<DeviceMemory>(std::move(context), size);
  memory->clear(size);
  return memory;
}

std::unique_ptr<Memory> wrap_memory(SharedContext context, Address address) {
  return std::make_unique<DeviceMemory>(address, std::move(context));
}

}  // namespace galvan::driver::gpu
