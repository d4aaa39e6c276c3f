// Reads a program or library on disk. For any other file, or a damaged one, the results are empty.
#pragma once

#include <link.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/descriptor.hpp"

namespace tessera {

class ElfFile {
 public:
  explicit ElfFile(const std::string& path);
  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  int error() const { return error_; }  // The errno, if the file cannot be opened; otherwise 0.
  std::uint64_t size() const { return size_; }
  const std::optional<ElfW(Ehdr)>& header() const { return header_; }  // Empty unless it is an ELF file.
  const std::vector<ElfW(Phdr)>& segments() const { return segments_; }

  std::vector<std::string> notes() const;  // The bytes of each PT_NOTE segment.
  std::string build_id() const;            // Its bytes; empty if there is none.
  std::vector<std::string> needed_libraries() const;
  bool has_rpath() const;
  std::string run_path() const;  // DT_RUNPATH, or else DT_RPATH: folders with colons between.

  // Visits the dynamic symbols, and also the other global ones unless the file is stripped.
  void for_each_global_symbol(const std::function<void(std::string_view name, bool is_defined)>& visit) const;
  bool is_stripped() const;
  std::string_view constants() const;  // The section .rodata.

 private:
  // These two return nothing unless the whole range lies within the file.
  template <class List = std::string>
  List read(std::uint64_t offset, std::uint64_t bytes) const;
  std::string_view bytes_of(const ElfW(Shdr) & section) const;

  std::vector<ElfW(Shdr)> sections() const;
  std::vector<ElfW(Dyn)> dynamic_entries() const;
  std::vector<std::string> dynamic_strings(ElfW(Sxword) tag) const;

  Descriptor file_;
  int error_ = 0;
  std::uint64_t size_ = 0;
  std::optional<ElfW(Ehdr)> header_;
  std::vector<ElfW(Phdr)> segments_;
  mutable void* mapping_ = nullptr;  // Of the whole file, from the first use of a section.
};

}  // namespace tessera
