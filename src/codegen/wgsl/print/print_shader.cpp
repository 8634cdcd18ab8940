#include "codegen/wgsl/print/print_shader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>

#include "abi/wgsl.h"
#include "codegen/wgsl/operations.h"
#include "codegen/wgsl/print/library.h"
#include "ir/matrix/layout.h"
#include "support/arithmetic.h"

namespace galvan::wgsl {
namespace {

using Kind = Memory::Kind;

/// WebGPU rounds each workgroup variable up to this.
constexpr std::uint64_t workgroup_granule = 16;

std::string array_type(const Memory& memory) {
  const std::string element = memory.is_atomic   ? "atomic<u32>"
                              : memory.width > 1 ? fmt::format("vec{}u", memory.width)
                                                 : "u32";
  if (memory.kind == Kind::storage) return fmt::format("array<{}>", element);
  return fmt::format("array<{}, {}>", element,
                     std::max<std::uint64_t>(divide_rounding_up(memory.bytes, 4 * memory.width), 1));
}

/// A function constant that has no value yet is left to the host, word by word.
std::string declare_table(const Memory& table) {
  std::string text;
  std::vector<std::string> words;
  for (std::uint64_t index = 0; 4 * index < table.bytes; ++index) {
    words.push_back(table.contents ? fmt::format("{}u", (*table.contents)[index])
                                   : fmt::format("{}_word{}", table.name, index));
    if (!table.contents) text += fmt::format("override {}: u32;\n\n", words.back());
  }
  return text +
         fmt::format("var<private> {} = {}({});", table.name, array_type(table), fmt::join(words, ", "));
}

std::string declare(const Memory& memory) {
  const std::string typed_name = fmt::format("{}: {};", memory.name, array_type(memory));
  switch (memory.kind) {
    case Kind::block:
      return fmt::format("@group(0) @binding({}) var<uniform> {}", wgsl_block_binding, typed_name);
    case Kind::storage:
      return fmt::format("@group(0) @binding({}) var<storage, {}> {}", wgsl_storage_binding(memory.parameter),
                         memory.is_written ? "read_write" : "read", typed_name);
    case Kind::workgroup:
      return "var<workgroup> " + typed_name;
    case Kind::thread:
      return "var<private> " + typed_name;
    case Kind::table:
      return declare_table(memory);
  }
  return "";
}

/// Each of these is worked out in integers, unless the adapter rounds well enough for a faster way.
void add_roundings(Library& library, const WgslAdapter& adapter) {
  const auto choose = [&](std::string_view name, std::vector<std::string_view> operands,
                          std::string_view result, bool is_fast, std::string_view fast_way) {
    library.add(fmt::format(
        "fn {}({}: f32) -> {} {{\n  return {}({});\n}}", name, fmt::join(operands, ": f32, "), result,
        is_fast ? std::string(fast_way) : fmt::format("{}_in_integers", name), fmt::join(operands, ", ")));
  };
  choose("multiply_add", {"x", "y", "z"}, "f32", adapter.fuses_multiply_add, "fma");
  choose("divide", {"x", "y"}, "f32", adapter.fuses_multiply_add, "divide_by_fma");
  choose("square_root", {"x"}, "f32", adapter.fuses_multiply_add, "square_root_by_fma");
  choose("to_half", {"x"}, "u32", adapter.packs_nearest_halves, "to_half_by_packing");
}

void add_tile_layout(Library& library) {
  using ir::matrix::apple_layout;
  library.add(fmt::format("const tile_row_bits = {}u;", apple_layout.row_bits()));
  library.add(fmt::format("const tile_column_bits = {}u;", apple_layout.column_bits()));
  constexpr const char* function = "fn lane_of_{0}({0}: u32) -> u32 {{\n  return {1};\n}}";
  library.add(fmt::format(function, "row", apple_layout.lane_of_row().spell("row")));
  library.add(fmt::format(function, "column", apple_layout.lane_of_column().spell("column")));
}

Library make_library(const Memories& memories, Workgroup workgroup, const WgslAdapter& adapter) {
  Library library;
  library.add(library_files::integers);
  library.add(library_files::floats);
  library.add(library_files::simd);
  library.add(workgroup.has_subgroups ? library_files::subgroup_lanes : library_files::workgroup_lanes);
  library.add(fmt::format("const thread_count = {}u;", workgroup.thread_count));
  library.add("var<private> thread_index: u32;");
  library.add("var<private> prefetched: u32;");
  library.add(fmt::format("fn launch_zero() -> u32 {{\n  return {};\n}}",
                          block_word(offsetof(LaunchHeader, control))));
  add_roundings(library, adapter);
  add_tile_layout(library);
  for (const Memory& memory : memories.all) {
    library.add(declare(memory));
    if (memory.is_shared() || memory.kind == Kind::block)
      library.add(memory.put_name_into(library_files::memory));
  }
  return library;
}

// WGSL does not say which invocations make up a subgroup. Where subgroups are used, 32 in a row do.
constexpr std::string_view entry_parameters =
    "@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) invocation: u32";
constexpr std::string_view entry_attributes = "@compute @workgroup_size(thread_count)";

}  // namespace

Shader print_shader(std::string name, const std::string& body, const Memories& memories, Workgroup workgroup,
                    const WgslAdapter& adapter) {
  Library library = make_library(memories, workgroup, adapter);
  const std::string rest =
      fmt::format("({}) {{\n  thread_index = invocation;\n{}}}\n", entry_parameters, body);
  const std::string front =
      library.take_definitions_for(fmt::format("{} {}", entry_attributes, rest)).append(entry_attributes);
  Shader shader{.text = fmt::format("{}\nfn {}{}", front, unused_name(std::move(name), front + rest), rest)};
  for (const Memory& memory : memories.all) {
    if (!library.was_taken(memory.name)) continue;
    shader.memories.push_back(&memory);
    if (memory.kind == Kind::workgroup) shader.workgroup_bytes += round_up(memory.bytes, workgroup_granule);
  }
  if (library.was_taken("lane_words"))
    shader.workgroup_bytes += 2 * sizeof(std::uint32_t) * workgroup.thread_count;
  if (library.was_taken("any_in_group")) shader.workgroup_bytes += 2 * workgroup_granule;
  return shader;
}

}  // namespace galvan::wgsl
