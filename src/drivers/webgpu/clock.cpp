#include "drivers/webgpu/clock.h"

namespace galvan::driver::webgpu {

Clock::Stamp Clock::stamp() {
  const Stamp stamp = take_spare();
  // WebGPU takes the time only at the ends of a pass.
  const TimestampWrites writes{.set = stamp.set, .at_end = stamp.index};
  const PassDescriptor descriptor{.timestamps = &writes};
  stream_.encode([&](EncoderHandle encoder) {
    const Owned<PassHandle> pass(api().begin_pass(encoder, &descriptor), api().release_pass);
    api().end_pass(pass.get());
  });
  return stamp;
}

void Clock::discard(Stamp stamp) {
  const std::scoped_lock lock(mutex_);
  spares_.push_back(stamp);
}

double Clock::seconds_between(Stamp earlier, Stamp later) {
  const auto ticks = static_cast<std::int64_t>(ticks_at(later) - ticks_at(earlier));
  return 1e-9 * api().nanoseconds_per_tick(stream_.context().queue()) * ticks;
}

Clock::Stamp Clock::take_spare() {
  constexpr std::uint32_t stamps_per_set = 256;
  const std::scoped_lock lock(mutex_);
  if (spares_.empty()) {
    sets_.push_back(stream_.context().create("making an event", api().create_query_set,
                                             api().release_query_set, {.count = stamps_per_set}));
    for (std::uint32_t index = 0; index < stamps_per_set; ++index)
      spares_.push_back({sets_.back().get(), index});
  }
  const Stamp spare = spares_.back();
  spares_.pop_back();
  return spare;
}

std::uint64_t Clock::ticks_at(Stamp stamp) {
  std::uint64_t ticks = 0;
  const GpuBuffer resolved =
      stream_.context().create_buffer(sizeof ticks, usage::query_resolve | usage::copy_source);
  stream_.encode([&](EncoderHandle encoder) {
    api().resolve_queries(encoder, stamp.set, stamp.index, 1, resolved.handle.get(), 0);
  });
  transfers_.read(resolved.view(), 0, std::as_writable_bytes(std::span(&ticks, 1)));
  return ticks;
}

}  // namespace galvan::driver::webgpu
