#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "drivers/driver.h"
#include "drivers/webgpu/transfers.h"

namespace galvan::driver::webgpu {

/// WebGPU has no memory that the host and a kernel can both reach. Host-visible memory therefore lives on the
/// host, and is lent to the device for the length of each command that uses it.
class GpuMemory final : public Memory {
 public:
  GpuMemory(Context& context, Transfers& transfers, std::size_t size, bool host_visible);

  BufferView buffer() const { return buffer_.view(); }

  std::uint64_t address() const override { return address_; }
  std::byte* host_address() const override { return host_.get(); }
  void read(std::size_t offset, std::span<std::byte> bytes) const override;
  void write(std::size_t offset, std::span<const std::byte> bytes) override;

 private:
  Transfers& transfers_;
  GpuBuffer buffer_;
  /// No kernel sees it. It lets the runtime tell which buffers overlap.
  std::uint64_t address_;
  std::unique_ptr<std::byte[]> host_;
};

/// The host-visible memory of one command.
class Loan {
 public:
  explicit Loan(Transfers& transfers) : transfers_(transfers) {}

  /// The buffer for a command that uses `memory`.
  BufferView lend(const Memory& memory);
  /// After the command. If anything was lent, this waits for it, and brings its changes to the host.
  void take_back();

 private:
  struct Lent {
    const GpuMemory* memory;
    std::vector<std::byte> before;
  };

  Transfers& transfers_;
  std::vector<Lent> lent_;
  std::unique_lock<std::mutex> turn_;
};

}  // namespace galvan::driver::webgpu
