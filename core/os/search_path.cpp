#include "core/os/search_path.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <tessera/text.hpp>

namespace tessera {

std::optional<std::string> find_program(const std::string& name, std::string_view search_path,
                                        const std::vector<std::string>& more_folders) {
  std::vector<std::string> paths = plugin::words_of(search_path, ':');
  paths.insert(paths.end(), more_folders.begin(), more_folders.end());
  for (std::string& path : paths) path += '/' + name;
  if (name.starts_with('/')) paths = {name};

  int error = ENOENT;
  for (const std::string& path : paths) {
    struct stat status {};
    if (name.empty() || ::stat(path.c_str(), &status) != 0) continue;
    if (S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0) return path;
    error = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
  }
  errno = error;
  return std::nullopt;
}

}  // namespace tessera
