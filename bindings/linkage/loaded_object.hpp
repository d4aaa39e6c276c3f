// Reads a program or library that the loader has mapped, but not yet relocated.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

namespace tessera::redirect {

class LoadedObject {
 public:
  explicit LoadedObject(const link_map& map) : map_{map} {}

  std::string_view path() const { return map_.l_name; }  // Empty for the program.

  template <class Visit>
  void for_each_needed(Visit visit) const {
    for (const ElfW(Dyn)* entry = map_.l_ld; entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == DT_NEEDED) visit(text_at(entry->d_un.d_val));
  }

  bool needs_library(bool (*is_wanted)(std::string_view)) const {
    bool needs = false;
    for_each_needed([&](std::string_view name) { needs |= is_wanted(name); });
    return needs;
  }

  // Each is empty if the object has no such entry.
  std::string_view soname() const { return value(DT_SONAME) != 0 ? text_at(value(DT_SONAME)) : ""; }
  std::string_view rpath() const {
    const bool counts = value(DT_RPATH) != 0 && value(DT_RUNPATH) == 0;
    return counts ? text_at(value(DT_RPATH)) : "";
  }

  // The first symbol that the loader must look up for it and that `is_wanted` accepts; empty if there is
  // none.
  std::string_view find_import(bool (*is_wanted)(std::string_view)) const {
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    for (const auto relocations :
         {relocations_at(DT_RELA, DT_RELASZ), relocations_at(DT_JMPREL, DT_PLTRELSZ)})
      for (const ElfW(Rela) & relocation : relocations) {
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        // A program defines the variables that it copies from a library.
        const bool is_import = symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
        if (is_import && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && is_wanted(names + symbol.st_name))
          return names + symbol.st_name;
      }
    return {};
  }

  // The thread-local storage that a library wants beside the program's own.
  std::size_t static_storage_bytes() const {
    if (path().empty() || map_.l_addr == 0 || (value(DT_FLAGS) & DF_STATIC_TLS) == 0) return 0;
    const auto* header = at<ElfW(Ehdr)>(map_.l_addr);
    for (const auto& segment : std::span{at<ElfW(Phdr)>(map_.l_addr + header->e_phoff), header->e_phnum})
      if (segment.p_type == PT_TLS) return segment.p_memsz + segment.p_align;
    return 0;
  }

 private:
  template <class T>
  static const T* at(ElfW(Addr) address) {
    return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF has only numbers.
  }

  ElfW(Xword) value(ElfW(Sxword) tag) const {
    for (const ElfW(Dyn)* entry = map_.l_ld; entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
  }

  // The loader has added the object's base to these addresses, unless they are read-only.
  template <class T>
  const T* table(ElfW(Sxword) tag) const {
    const ElfW(Addr) address = value(tag);
    return at<T>(address < map_.l_addr ? map_.l_addr + address : address);
  }

  std::string_view text_at(ElfW(Xword) offset) const { return table<char>(DT_STRTAB) + offset; }

  std::span<const ElfW(Rela)> relocations_at(ElfW(Sxword) place, ElfW(Sxword) bytes) const {
    return {table<ElfW(Rela)>(place), value(bytes) / sizeof(ElfW(Rela))};
  }

  const link_map& map_;
};

}  // namespace tessera::redirect
