#include <string>

#include "bindings.h"
#include "fuzz.h"
#include "galvan/device_id.h"
#include "option_values.h"
#include "sanitizer/suppressions.h"

namespace galvan::fuzz {
namespace {

template <typename Parse>
void accepts_or_refuses(Parse parse) {
  try {
    cli::as_usage("--option", parse);
  } catch (const cli::UsageError& error) {
    require(*error.what() != '\0');
  }
}

}  // namespace

void test_one(std::string_view input) {
  const std::string text(input);
  cli::parse_extents(input);
  cli::parse_numbers(input);
  accepts_or_refuses([&] { cli::parse_size("--grid", input); });
  accepts_or_refuses([&] { return cli::DataOptions({.inputs = {text}}); });
  accepts_or_refuses([&] { return cli::DataOptions({.outputs = {text}}); });
  accepts_or_refuses([&] { return cli::DataOptions({.shared = {text}}); });
  accepts_or_refuses([&] { cli::parse_constants({.constants = {text}}); });
  accepts_or_refuses([&] { cli::parse_compile_options({.defines = {text}}); });
  accepts_or_refuses([&] { return sanitizer::Suppression(input); });
  accepts_or_refuses([&] {
    const DeviceId id = DeviceId::parse(input);
    require(DeviceId::parse(to_string(id)) == id);
  });
}

}  // namespace galvan::fuzz
