#include "tools/binaries/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/os/descriptor.hpp"

namespace tessera::binaries {
namespace {

std::string_view text_at(std::string_view texts, std::size_t offset) {
  texts.remove_prefix(std::min(offset, texts.size()));
  return texts.substr(0, texts.find('\0'));
}

}  // namespace

template <class T>
std::span<const T> ElfFile::items_at(std::size_t offset, std::size_t bytes) const {
  if (offset > bytes_.size() || bytes > bytes_.size() - offset || offset % alignof(T) != 0) return {};
  return {reinterpret_cast<const T*>(bytes_.data() + offset), bytes / sizeof(T)};
}

ElfFile::ElfFile(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const auto size = static_cast<std::size_t>(status.st_size);
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return;
  bytes_ = {static_cast<const char*>(start), size};

  const auto header = items_at<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr)));
  if (header.empty() || !bytes_.starts_with(ELFMAG) || header[0].e_ident[EI_CLASS] != ELFCLASS64) return;
  segments_ = items_at<ElfW(Phdr)>(header[0].e_phoff, header[0].e_phnum * sizeof(ElfW(Phdr)));
  sections_ = items_at<ElfW(Shdr)>(header[0].e_shoff, header[0].e_shnum * sizeof(ElfW(Shdr)));
  section_of_names_ = header[0].e_shstrndx;
}

ElfFile::~ElfFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::string_view ElfFile::bytes_of(const ElfW(Shdr) & section) const {
  const auto bytes = items_at<char>(section.sh_offset, section.sh_size);
  return {bytes.data(), bytes.size()};
}

std::span<const ElfW(Dyn)> ElfFile::dynamic_entries() const {
  const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments_.end()) return {};
  return items_at<ElfW(Dyn)>(dynamic->p_offset, dynamic->p_filesz);
}

std::vector<std::string> ElfFile::needed_libraries() const {
  const auto entries = dynamic_entries();
  const auto strings = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (strings == entries.end()) return {};
  const auto holder = std::ranges::find_if(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments_.end()) return {};

  const std::size_t names = holder->p_offset + strings->d_un.d_ptr - holder->p_vaddr;
  std::vector<std::string> libraries;
  for (const ElfW(Dyn) & entry : entries)
    if (entry.d_tag == DT_NEEDED) libraries.emplace_back(text_at(bytes_, names + entry.d_un.d_val));
  return libraries;
}

bool ElfFile::has_rpath() const {
  return std::ranges::count(dynamic_entries(), DT_RPATH, &ElfW(Dyn)::d_tag) > 0;
}

bool ElfFile::has_note(const compat::Note& note) const {
  return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
    const auto bytes = items_at<char>(segment.p_offset, segment.p_filesz);
    return segment.p_type == PT_NOTE && note.is_among({bytes.data(), bytes.size()});
  });
}

void ElfFile::for_each_global_symbol(const std::function<void(std::string_view, bool)>& visit) const {
  for (const ElfW(Shdr) & table : sections_) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections_.size())
      continue;
    const std::string_view names = bytes_of(sections_[table.sh_link]);
    const auto symbols = items_at<ElfW(Sym)>(table.sh_offset, table.sh_size);
    const std::size_t locals = std::min<std::size_t>(table.sh_info, symbols.size());
    for (const ElfW(Sym) & symbol : symbols.subspan(locals))
      visit(text_at(names, symbol.st_name), symbol.st_shndx != SHN_UNDEF);
  }
}

bool ElfFile::is_stripped() const {
  return std::ranges::count(sections_, SHT_SYMTAB, &ElfW(Shdr)::sh_type) == 0;
}

std::string_view ElfFile::constants() const {
  if (section_of_names_ >= sections_.size()) return {};
  for (const ElfW(Shdr) & section : sections_)
    if (text_at(bytes_of(sections_[section_of_names_]), section.sh_name) == ".rodata")
      return bytes_of(section);
  return {};
}

}  // namespace tessera::binaries
