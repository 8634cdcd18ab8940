#include "support/files.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "galvan/error.h"

namespace galvan {

std::string read_file(const std::filesystem::path& path) {
  constexpr std::size_t step = std::size_t{64} << 10;
  const auto failure = [&](const std::string& cause) {
    return Error(ErrorKind::io, "cannot read '" + path.string() + "': " + cause);
  };

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!file) throw failure(std::generic_category().message(errno));
  std::string bytes;
  while (std::feof(file.get()) == 0) {
    const std::size_t size = bytes.size();
    if (size > max_file_bytes) throw failure("it is larger than 256 MiB");
    bytes.resize(size + step);
    bytes.resize(size + std::fread(bytes.data() + size, 1, step, file.get()));
    if (std::ferror(file.get()) != 0) throw failure(std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace galvan
