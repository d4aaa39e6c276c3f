#include "core/mca/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace tessera::mca {

InputFile::InputFile(const std::string& path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

InputFile::~InputFile() {
  if (is_open()) ::close(descriptor_);
}

std::uint64_t InputFile::size() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

bool InputFile::read_at(std::uint64_t offset, void* buffer, std::size_t bytes) const {
  return ::pread(descriptor_, buffer, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
}

std::optional<std::string> InputFile::read_all() const {
  constexpr std::size_t too_large_for_settings = 16 << 20;
  std::string text;
  while (text.size() < too_large_for_settings) {
    char block[4096];
    const ssize_t bytes = ::read(descriptor_, block, sizeof block);
    if (bytes == 0) return text;
    if (bytes > 0) text.append(block, bytes);
    if (bytes < 0 && errno != EINTR) return std::nullopt;
  }
  errno = EFBIG;
  return std::nullopt;
}

std::optional<std::string> read_file(const std::string& path) {
  const InputFile file(path);
  return file.is_open() ? file.read_all() : std::nullopt;
}

std::optional<std::vector<std::string>> list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(folder.get())) names.emplace_back(entry->d_name);
  return names;
}

}  // namespace tessera::mca
