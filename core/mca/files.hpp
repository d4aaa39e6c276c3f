// Reading files without iostreams. Where a function returns nothing, errno says why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tessera::mca {

class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  bool is_open() const { return descriptor_ >= 0; }
  std::uint64_t size() const;
  bool read_at(std::uint64_t offset, void* buffer, std::size_t bytes) const;
  std::optional<std::string> read_all() const;

 private:
  int descriptor_;
};

std::optional<std::string> read_file(const std::string& path);
std::optional<std::vector<std::string>> list_folder(const std::string& path);

}  // namespace tessera::mca
