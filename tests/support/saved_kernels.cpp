#include "support/saved_kernels.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace galvan::test {
namespace {

using Json = nlohmann::json;

/// A number shows its value only as a type, and it throws for one that cannot hold it.
Json to_json(const Number& number) {
  const auto as = [&](auto value, DType dtype) {
    number.store(dtype, reinterpret_cast<std::byte*>(&value));
    return Json(value);
  };
  try {
    return as(std::int64_t{}, DType::int64);
  } catch (const Error&) {
    return as(float{}, DType::float32);
  }
}

SavedKernel load(const std::filesystem::path& path) {
  const Json json = Json::parse(std::ifstream(path));
  SavedKernel kernel{.name = path.stem(),
                     .source = json.at("source"),
                     .options = {.defines = json.at("defines"), .math = json.at("math")},
                     .kernel = json.at("kernel")};
  for (const auto& [name, components] : json.at("constants").items()) {
    std::vector<Number> numbers;
    for (const Json& component : components) numbers.push_back(Number::parse(component.dump()));
    kernel.constants[name] = numbers;
  }
  return kernel;
}

}  // namespace

void save_kernel(const SavedKernel& kernel) {
  const char* const folder = std::getenv("SAVED_KERNELS");
  if (folder == nullptr) return;
  Json constants = Json::object();
  for (const auto& [name, value] : kernel.constants) {
    for (const Number& component : value.components()) constants[name].push_back(to_json(component));
  }
  const Json json = {{"source", kernel.source},
                     {"defines", kernel.options.defines},
                     {"math", kernel.options.math},
                     {"kernel", kernel.kernel},
                     {"constants", constants}};
  const std::string file = kernel.name + '.' + std::to_string(std::hash<Json>()(json) % 1000000) + ".json";
  std::filesystem::create_directories(folder);
  std::ofstream(std::filesystem::path(folder) / file) << json;
}

std::vector<SavedKernel> saved_kernels() {
  const char* const folder = std::getenv("SAVED_KERNELS");
  std::vector<SavedKernel> kernels;
  if (folder != nullptr) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) kernels.push_back(load(entry));
  }
  if (kernels.empty())
    throw std::runtime_error("SAVED_KERNELS must name a folder that kernels_test has filled");
  std::ranges::sort(kernels, {}, &SavedKernel::name);
  return kernels;
}

}  // namespace galvan::test
