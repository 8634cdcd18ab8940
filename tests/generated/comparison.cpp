#include "generated/comparison.h"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "galvan/galvan.h"
#include "generated/buffers.h"
#include "generated/processes.h"
#include "support/refusals.h"

namespace galvan::test {
namespace {

constexpr unsigned seconds_per_kernel = 300;

/// A generated kernel has no race, however mild, so the sanitizer is under test too.
PipelineOptions oracle_options() {
  return {.sanitize = true,
          .sanitizer = {
              .suppressions = {"unwritten-output", "address-overflow", "divergent-barrier", "inactive-lane"},
              .on_finding = [](const Finding& finding) { throw std::runtime_error(to_string(finding)); }}};
}

/// Gives the bytes of all outputs, one after another.
std::string run(const Library& library, const GeneratedKernel& kernel, const std::string& device_name,
                const PipelineOptions& options) {
  const Device device = Device::open(device_name);
  std::vector<Argument> arguments;
  std::vector<Buffer> outputs;
  for (const BufferParameter& parameter : buffer_parameters(kernel.thread_count())) {
    if (parameter.input.empty()) {
      arguments.emplace_back(outputs.emplace_back(device, parameter.bytes()));
    } else {
      arguments.emplace_back(Buffer::from(device, parameter.input));
    }
  }
  const auto size = [](const auto& extent) { return Size(extent[0], extent[1], extent[2]); };
  const Queue queue(device);
  queue.dispatch_threads(Pipeline(device, library, kernel.name, options), arguments, size(kernel.threads),
                         size(kernel.group));
  queue.synchronize();

  std::string bytes;
  for (const Buffer& output : outputs) {
    const std::vector<char> contents = output.read<char>();
    bytes.append(contents.begin(), contents.end());
  }
  return bytes;
}

std::string difference(const GeneratedKernel& kernel, const Outcome& expected, const Outcome& actual) {
  if (!expected.succeeded) return "the oracle failed: " + expected.text;
  if (!actual.succeeded) return actual.text;
  if (actual == expected) return "";

  std::size_t offset = 0;
  for (const BufferParameter& parameter : buffer_parameters(kernel.thread_count())) {
    for (std::size_t index = 0; parameter.input.empty() && index < parameter.length; ++index) {
      std::uint64_t wanted = 0;
      std::uint64_t found = 0;
      std::memcpy(&wanted, &expected.text[offset], parameter.element.size);
      std::memcpy(&found, &actual.text[offset], parameter.element.size);
      offset += parameter.element.size;
      if (wanted == found) continue;
      std::ostringstream text;
      text << parameter.name << '[' << index << "] is 0x" << std::hex << found << ", not 0x" << wanted;
      return text.str();
    }
  }
  return "the outputs differ in size";
}

void save_npy(const BufferParameter& parameter, const std::filesystem::path& path) {
  constexpr char header_size = 118;
  std::string header = "{'descr': '<" + std::string(parameter.element.dtype) +
                       "', 'fortran_order': False, 'shape': (" + std::to_string(parameter.length) + ",), }";
  header.resize(header_size - 1, ' ');
  std::ofstream file(path, std::ios::binary);
  file << "\x93NUMPY\1" << '\0' << header_size << '\0' << header << '\n';
  file.write(reinterpret_cast<const char*>(parameter.input.data()), parameter.input.size());
}

std::string with_commas(const std::array<std::uint32_t, 3>& extent) {
  return std::to_string(extent[0]) + ',' + std::to_string(extent[1]) + ',' + std::to_string(extent[2]);
}

}  // namespace

std::vector<std::vector<std::string>> compare(std::span<const GeneratedKernel> kernels,
                                              std::span<const Candidate> candidates) {
  std::string source = generated_prelude();
  for (const GeneratedKernel& kernel : kernels) source += kernel.source;
  const Library library = Library::from_source(source, {}, "generated.metal");

  const std::vector<Outcome> expected =
      run_in_turn(kernels.size(), seconds_per_kernel,
                  [&](std::size_t index) { return run(library, kernels[index], "CPU", oracle_options()); });
  std::vector<std::vector<std::string>> differences;
  for (const Candidate& candidate : candidates) {
    const std::vector<Outcome> actual =
        run_in_turn(kernels.size(), seconds_per_kernel, [&](std::size_t index) {
          if (!candidate.processor.empty()) setenv("GALVAN_CPU", candidate.processor.c_str(), 1);
          unsetenv("GALVAN_SANITIZE");
          try {
            return run(library, kernels[index], candidate.device, {});
          } catch (const Error& error) {
            if (!is_refusal(error)) throw;
            throw std::runtime_error(std::string(refusal_prefix) + error.what());
          }
        });
    differences.emplace_back();
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      differences.back().push_back(difference(kernels[index], expected[index], actual[index]));
    }
  }
  return differences;
}

GeneratedKernel reduce(std::uint64_t seed, const Candidate& candidate) {
  std::set<unsigned> left_out;
  GeneratedKernel smallest = generate_kernel(seed);
  for (unsigned statement = 0; statement < smallest.statement_count; ++statement) {
    left_out.insert(statement);
    const GeneratedKernel smaller = generate_kernel(seed, left_out);
    if (smaller.source == smallest.source) continue;
    if (compare({&smaller, 1}, {&candidate, 1}).front().front().empty()) {
      left_out.erase(statement);
    } else {
      smallest = smaller;
    }
  }
  return smallest;
}

std::filesystem::path save(const GeneratedKernel& kernel, const Candidate& candidate,
                           const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  const std::string file = kernel.name + '_' + candidate.name() + ".metal";
  std::string command = "galvan run " + file + " --kernel " + kernel.name + " --device " + candidate.device +
                        " --grid " + with_commas(kernel.threads) + " --threadgroup " +
                        with_commas(kernel.group);
  if (!candidate.processor.empty()) command = "GALVAN_CPU=" + candidate.processor + ' ' + command;
  for (const BufferParameter& parameter : buffer_parameters(kernel.thread_count())) {
    const std::string binding = parameter.name + '=' + parameter.name + ".npy";
    if (parameter.input.empty()) {
      command += " --out " + binding + ':' + std::to_string(parameter.length);
    } else {
      command += " --in " + binding;
      save_npy(parameter, folder / (parameter.name + ".npy"));
    }
  }
  std::ofstream(folder / file) << "// " << command << "\n// With --sanitize, it gives the oracle's outputs.\n"
                               << generated_prelude() << kernel.source;
  return std::filesystem::absolute(folder / file);
}

}  // namespace galvan::test
