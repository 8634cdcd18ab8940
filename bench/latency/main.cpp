#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "comparisons.h"

namespace {

using namespace galvan;

/// Keeps the benchmark's many new kernels out of the user's cache.
class OwnCache {
 public:
  OwnCache() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
    setenv("GALVAN_CACHE_DIR", folder_.c_str(), 1);
    setenv("CUDA_CACHE_PATH", (folder_ + "/cuda").c_str(), 1);
    unsetenv("GALVAN_CACHE_MB");
  }
  ~OwnCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "galvan-latency-XXXXXX";
};

std::vector<Device> chosen_devices() {
  return std::getenv("GALVAN_DEVICE") != nullptr ? std::vector{Device::system_default()} : Device::all();
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app(
      "Times launches and compilations beside their peers, on every device or the one in GALVAN_DEVICE.");
  std::string part;
  latency::FileKernel file;
  app.add_option("part", part, "Only this part")->check(CLI::IsMember({"launch", "compile"}));
  auto* const path = app.add_option("--file", file.path, "Also compile a kernel out of this file");
  path->needs(app.add_option("--kernel", file.name, "That kernel's name"));
  app.add_option("-I", file.options.include_paths, "A folder for that file's includes");
  CLI11_PARSE(app, argc, argv);

  const OwnCache cache;
  if (part != "launch") {
    const auto extra = *path ? std::optional(file) : std::nullopt;
    latency::compare_first_compiles(extra);
    latency::compare_compiles(chosen_devices(), extra);
  }
  if (part != "compile") {
    for (const Device& device : chosen_devices()) latency::compare_launches(device);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "galvan-latency: %s\n", error.what());
  return 1;
}
