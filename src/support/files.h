#pragma once

#include <filesystem>
#include <string>

namespace galvan {

inline constexpr std::size_t max_file_bytes = std::size_t{256} << 20;

/// The file's bytes. Throws an `io` error that names the file and the cause, also if it is over 256 MiB.
std::string read_file(const std::filesystem::path& path);

}  // namespace galvan
