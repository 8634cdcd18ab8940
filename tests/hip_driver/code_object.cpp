#include "code_object.h"

#include <elf.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

namespace stand_in {
namespace {

constexpr int amd_hsa_abi = 64;
constexpr Elf64_Word metadata_note = 32;

template <typename T>
std::span<const T> table(const std::byte* image, std::size_t offset, std::size_t bytes) {
  return {reinterpret_cast<const T*>(image + offset), bytes / sizeof(T)};
}

void read_symbols(CodeObject& object, std::span<const Elf64_Sym> symbols, const char* names) {
  for (const Elf64_Sym& symbol : symbols.subspan(1)) {
    (symbol.st_shndx == SHN_UNDEF ? object.undefined_symbols : object.defined_symbols)
        .emplace_back(names + symbol.st_name);
  }
}

void read_metadata(CodeObject& object, const char* note) {
  const auto& header = *reinterpret_cast<const Elf64_Nhdr*>(note);
  if (header.n_type != metadata_note) throw std::runtime_error("the note is not AMD's metadata");
  const char* packed = note + sizeof header + (header.n_namesz + 3UL) / 4 * 4;
  const auto metadata = nlohmann::json::from_msgpack(packed, packed + header.n_descsz);
  if (metadata.at("amdhsa.kernels").size() != 1) throw std::runtime_error("there is not exactly one kernel");

  const nlohmann::json& kernel = metadata.at("amdhsa.kernels").front();
  object.target = metadata.at("amdhsa.target");
  object.kernel = kernel.at(".name");
  object.descriptor_symbol = kernel.at(".symbol");
  for (const nlohmann::json& argument : kernel.at(".args")) {
    object.arguments.push_back({argument.at(".value_kind"), argument.at(".offset"), argument.at(".size")});
  }
  object.argument_bytes = kernel.at(".kernarg_segment_size");
  object.wave_width = kernel.at(".wavefront_size");
  object.max_threads = kernel.at(".max_flat_workgroup_size");
  object.static_shared_bytes = kernel.at(".group_segment_fixed_size");
  object.has_dynamic_stack = kernel.at(".uses_dynamic_stack");
}

}  // namespace

CodeObject read_code_object(const std::byte* image) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN || header.e_machine != EM_AMDGPU ||
      header.e_ident[EI_OSABI] != amd_hsa_abi) {
    throw std::runtime_error("this is no shared object for AMD's HSA");
  }
  CodeObject object{.version = header.e_ident[EI_ABIVERSION] + 2};
  const auto sections = table<Elf64_Shdr>(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto text_of = [&](const Elf64_Shdr& section) {
    return reinterpret_cast<const char*>(image + section.sh_offset);
  };
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_NOTE) read_metadata(object, text_of(section));
    if (section.sh_type == SHT_DYNSYM) {
      read_symbols(object, table<Elf64_Sym>(image, section.sh_offset, section.sh_size),
                   text_of(sections[section.sh_link]));
    }
  }
  return object;
}

}  // namespace stand_in
