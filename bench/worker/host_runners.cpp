#include <dlfcn.h>
#include <sched.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <thread>

#include "buffer_runner.h"
#include "twins/c/twins.h"

namespace galvan::bench {
namespace {

using std::size_t;
using std::uint32_t;

/// Calls a function of this process, and times it by the wall clock.
class HostRunner : public BufferRunner {
 public:
  explicit HostRunner(const Job& job) : BufferRunner(job, Storage::shared) {}

  std::vector<double> time(int count) override {
    std::vector<double> seconds(count);
    for (double& each : seconds) {
      const auto start = std::chrono::steady_clock::now();
      run();
      each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return seconds;
  }

 protected:
  virtual void run() const = 0;

  float* floats(size_t index) const { return reinterpret_cast<float*>(buffer(index).contents().data()); }
  template <typename T>
  T number(size_t index) const {
    return std::get<T>(values().at(index));
  }
};

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// A row is the work of one threadgroup. Each core takes an equal run of rows.
class CRunner : public HostRunner {
 public:
  explicit CRunner(const Job& job)
      : HostRunner(job),
        name_(job.benchmark.name),
        rows_(job.workload.groups.x),
        columns_(job.workload.output.size / sizeof(float) / rows_) {}

  std::string description() const override { return __VERSION__; }

 private:
  void run() const override {
    const size_t cores = usable_cores();
    const auto run_share = [&](size_t core) {
      const size_t first = rows_ * core / cores;
      run_rows(first * columns_, rows_ * (core + 1) / cores - first);
    };
    std::vector<std::jthread> threads;
    for (size_t core = 1; core < cores; ++core) threads.emplace_back(run_share, core);
    run_share(0);
  }

  void run_rows(size_t start, size_t rows) const {
    const float* const x = floats(0) + start;
    if (name_ == "copy") {
      std::memcpy(floats(1) + start, x, rows * columns_ * sizeof(float));
    } else if (name_ == "saxpy") {
      c_saxpy(x, floats(1) + start, number<float>(2), rows * columns_);
    } else if (name_ == "rms_norm_f32") {
      c_rms_norm(x, floats(1), floats(2) + start, rows, columns_, number<float>(4));
    } else if (name_ == "softmax_f32") {
      c_softmax(x, floats(1) + start, rows, columns_);
    }
  }

  std::string name_;
  size_t rows_;
  size_t columns_;
};

template <typename Function>
Function* openblas_function(const char* name) {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw MissingPeer("libopenblas.so.0 does not load");
  return reinterpret_cast<Function*>(function);
}

class OpenBlasRunner : public HostRunner {
 public:
  using HostRunner::HostRunner;

  std::string description() const override { return openblas_function<char*()>("openblas_get_config")(); }

 private:
  using Sgemm = void(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                     const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

  void run() const override {
    constexpr int row_major = 101;
    constexpr int as_is = 111;
    const auto n = static_cast<int>(number<uint32_t>(3));
    sgemm_(row_major, as_is, as_is, n, n, n, 1, floats(0), n, floats(1), n, 0, floats(2), n);
  }

  Sgemm* sgemm_ = openblas_function<Sgemm>("cblas_sgemm");
};

}  // namespace

std::unique_ptr<Runner> c_runner(const Job& job) {
  return std::make_unique<CRunner>(job);
}

std::unique_ptr<Runner> openblas_runner(const Job& job) {
  return std::make_unique<OpenBlasRunner>(job);
}

}  // namespace galvan::bench
