#include "core/os/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

namespace tessera {
namespace {

std::string_view text_at(std::string_view texts, std::size_t offset) {
  texts.remove_prefix(std::min(offset, texts.size()));
  return texts.substr(0, texts.find('\0'));
}

std::string find_build_id(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  ElfW(Nhdr) note;
  for (std::size_t at = 0; at + sizeof note <= notes.size();) {
    std::memcpy(&note, &notes[at], sizeof note);
    const std::size_t content = aligned(at + sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return std::string(notes.substr(content, note.n_descsz));
    at = aligned(content + note.n_descsz);
  }
  return {};
}

}  // namespace

// Reading is cheaper than mapping for the few headers that each rank needs of each plugin.
template <class List>
List ElfFile::read(std::uint64_t offset, std::uint64_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) return {};
  List list;
  list.resize(bytes / sizeof list[0]);
  const auto wanted = static_cast<ssize_t>(list.size() * sizeof list[0]);
  if (::pread(file_.get(), list.data(), wanted, static_cast<off_t>(offset)) != wanted) list.clear();
  return list;
}

// Sections may be huge, so they are not copied.
std::string_view ElfFile::bytes_of(const ElfW(Shdr) & section) const {
  if (section.sh_offset > size_ || section.sh_size > size_ - section.sh_offset) return {};
  if (!mapping_) mapping_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file_.get(), 0);
  if (mapping_ == MAP_FAILED) return {};
  return {static_cast<const char*>(mapping_) + section.sh_offset, section.sh_size};
}

ElfFile::~ElfFile() {
  if (mapping_ && mapping_ != MAP_FAILED) ::munmap(mapping_, size_);
}

// O_NONBLOCK, since opening a named pipe would wait for ever.
ElfFile::ElfFile(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!file_) error_ = errno;
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  size_ = status.st_size;

  const auto header = read<std::vector<ElfW(Ehdr)>>(0, sizeof(ElfW(Ehdr)));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return;
  header_ = header[0];
  if (header_->e_ident[EI_CLASS] == ELFCLASS64)
    segments_ = read<std::vector<ElfW(Phdr)>>(header_->e_phoff, header_->e_phnum * sizeof(ElfW(Phdr)));
}

std::vector<ElfW(Shdr)> ElfFile::sections() const {
  if (!header_ || header_->e_ident[EI_CLASS] != ELFCLASS64) return {};
  return read<std::vector<ElfW(Shdr)>>(header_->e_shoff, header_->e_shnum * sizeof(ElfW(Shdr)));
}

std::vector<ElfW(Dyn)> ElfFile::dynamic_entries() const {
  const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments_.end()) return {};
  return read<std::vector<ElfW(Dyn)>>(dynamic->p_offset, dynamic->p_filesz);
}

std::vector<std::string> ElfFile::notes() const {
  std::vector<std::string> notes;
  for (const ElfW(Phdr) & segment : segments_)
    if (segment.p_type == PT_NOTE) notes.push_back(read(segment.p_offset, segment.p_filesz));
  return notes;
}

std::string ElfFile::build_id() const {
  std::string id;
  for (const ElfW(Phdr) & segment : segments_)
    if (segment.p_type == PT_NOTE && id.empty())
      id = find_build_id(read(segment.p_offset, segment.p_filesz), segment.p_align == 8 ? 8 : 4);
  return id;
}

std::vector<std::string> ElfFile::dynamic_strings(ElfW(Sxword) tag) const {
  const auto entries = dynamic_entries();
  const auto strings = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (strings == entries.end()) return {};
  const auto holder = std::ranges::find_if(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments_.end()) return {};

  std::vector<std::string> texts;
  for (const ElfW(Dyn) & entry : entries) {
    if (entry.d_tag != tag) continue;
    const std::uint64_t name = holder->p_offset + strings->d_un.d_ptr - holder->p_vaddr + entry.d_un.d_val;
    texts.emplace_back(text_at(read(name, std::min<std::uint64_t>(PATH_MAX, size_ - name)), 0));
  }
  return texts;
}

std::vector<std::string> ElfFile::needed_libraries() const { return dynamic_strings(DT_NEEDED); }

std::string ElfFile::run_path() const {
  for (const int tag : {DT_RUNPATH, DT_RPATH})
    if (const std::vector<std::string> paths = dynamic_strings(tag); !paths.empty()) return paths.front();
  return "";
}

bool ElfFile::has_rpath() const {
  return std::ranges::count(dynamic_entries(), DT_RPATH, &ElfW(Dyn)::d_tag) > 0;
}

void ElfFile::for_each_global_symbol(const std::function<void(std::string_view, bool)>& visit) const {
  const std::vector<ElfW(Shdr)> all = sections();
  for (const ElfW(Shdr) & table : all) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= all.size()) continue;
    const std::string_view names = bytes_of(all[table.sh_link]);
    const std::string_view symbols = bytes_of(table);
    ElfW(Sym) symbol;
    // The local symbols come first, and sh_info counts them.
    for (std::size_t at = table.sh_info * sizeof symbol; at + sizeof symbol <= symbols.size();
         at += sizeof symbol) {
      std::memcpy(&symbol, &symbols[at], sizeof symbol);
      visit(text_at(names, symbol.st_name), symbol.st_shndx != SHN_UNDEF);
    }
  }
}

bool ElfFile::is_stripped() const {
  return std::ranges::count(sections(), SHT_SYMTAB, &ElfW(Shdr)::sh_type) == 0;
}

std::string_view ElfFile::constants() const {
  const std::vector<ElfW(Shdr)> all = sections();
  if (all.empty() || header_->e_shstrndx >= all.size()) return {};
  const std::string_view names = bytes_of(all[header_->e_shstrndx]);
  for (const ElfW(Shdr) & section : all)
    if (text_at(names, section.sh_name) == ".rodata") return bytes_of(section);
  return {};
}

}  // namespace tessera
