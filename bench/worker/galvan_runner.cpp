#include <functional>

#include "buffer_runner.h"
#include "galvan/queue.h"

namespace galvan::bench {
namespace {

class GalvanRunner : public BufferRunner {
 public:
  explicit GalvanRunner(const Job& job) : BufferRunner(job), queue_(job.device) {
    if (job.benchmark.stem.empty()) {
      enqueue_ = [this] { queue_.copy(buffer(0), buffer(1)); };
      return;
    }
    const Library library = Library::from_file(job.sources / "kernels" / (job.benchmark.stem + ".metal"));
    std::vector<Argument> arguments;
    for (const Value& value : values()) std::visit([&](const auto& v) { arguments.emplace_back(v); }, value);
    enqueue_ = [this, arguments, pipeline = Pipeline(job.device, library, job.benchmark.name),
                groups = job.workload.groups, group = job.workload.group] {
      queue_.dispatch_threadgroups(pipeline, arguments, groups, group);
    };
  }

  std::string description() const override { return "Galvan"; }

  std::vector<double> time(int count) override {
    std::vector<Event> events = {queue_.record()};
    for (int i = 0; i < count; ++i) {
      enqueue_();
      events.push_back(queue_.record());
    }
    queue_.synchronize();
    std::vector<double> seconds(count);
    for (int i = 0; i < count; ++i) seconds[i] = events[i + 1].seconds_since(events[i]);
    return seconds;
  }

 private:
  Queue queue_;
  std::function<void()> enqueue_;
};

}  // namespace

std::unique_ptr<Runner> galvan_runner(const Job& job) {
  return std::make_unique<GalvanRunner>(job);
}

}  // namespace galvan::bench
