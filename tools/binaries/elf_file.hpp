// Reads a program or library on disk. Any other file, or a damaged one, has nothing in it.
#pragma once

#include <link.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/compat/notes.hpp"

namespace tessera::binaries {

class ElfFile {
 public:
  explicit ElfFile(const std::string& path);
  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  std::vector<std::string> needed_libraries() const;
  bool has_rpath() const;
  bool has_note(const compat::Note& note) const;

  // Those that the loader sees, and the others unless the file is stripped.
  void for_each_global_symbol(const std::function<void(std::string_view name, bool is_defined)>& visit) const;
  bool is_stripped() const;
  std::string_view constants() const;  // The section .rodata.

 private:
  // These two are empty unless it all lies within the file.
  template <class T>
  std::span<const T> items_at(std::size_t offset, std::size_t bytes) const;
  std::string_view bytes_of(const ElfW(Shdr) & section) const;

  std::span<const ElfW(Dyn)> dynamic_entries() const;

  std::string_view bytes_;
  std::span<const ElfW(Phdr)> segments_;
  std::span<const ElfW(Shdr)> sections_;
  std::size_t section_of_names_ = 0;
};

}  // namespace tessera::binaries
