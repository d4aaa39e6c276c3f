#include "core/os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace tessera {

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  while (text.size() <= largest_file_read) {
    char block[4096];
    const ssize_t bytes = ::read(file.get(), block, sizeof block);
    if (bytes == 0) return text;
    if (bytes > 0) text.append(block, bytes);
    if (bytes < 0 && errno != EINTR) return std::nullopt;
  }
  errno = EFBIG;
  return std::nullopt;
}

std::optional<std::vector<std::string>> list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(folder.get())) names.emplace_back(entry->d_name);
  return names;
}

Descriptor open_memfd_of(int pid, int descriptor, std::string_view name) {
  const std::string path = fmt::format("/proc/{}/fd/{}", pid, descriptor);
  char target[64] = {};
  if (::readlink(path.c_str(), target, sizeof target - 1) < 0 ||
      !std::string_view{target}.starts_with(fmt::format("/memfd:{} ", name)))
    return {};
  return Descriptor{::open(path.c_str(), O_RDWR | O_CLOEXEC)};
}

}  // namespace tessera
