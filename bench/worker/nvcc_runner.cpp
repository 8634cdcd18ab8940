#include <array>
#include <bit>

#include "buffer_runner.h"
#include "twins/cuda/twins.h"

namespace galvan::bench {
namespace {

std::array<unsigned, 3> extents(Size size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

std::uint64_t word_of(const Buffer& buffer) {
  return buffer.device_address();
}

std::uint64_t word_of(auto number) {
  return std::bit_cast<std::uint32_t>(number);
}

class NvccRunner : public BufferRunner {
 public:
  explicit NvccRunner(const Job& job)
      : BufferRunner(job),
        launch_{*job.device.id().index(), job.benchmark.name, extents(job.workload.groups),
                extents(job.workload.group)} {
    for (const Value& value : values()) {
      words_.push_back(std::visit([](const auto& v) { return word_of(v); }, value));
    }
    for (std::uint64_t& word : words_) launch_.arguments.push_back(&word);
  }

  std::string description() const override { return twins::compiler_version(); }
  std::vector<double> time(int count) override { return twins::time_on_gpu(launch_, count); }

 private:
  twins::Launch launch_;
  std::vector<std::uint64_t> words_;
};

}  // namespace

std::unique_ptr<Runner> nvcc_runner(const Job& job) {
  return std::make_unique<NvccRunner>(job);
}

}  // namespace galvan::bench
