#include "tools/mpiexec/drop_ins.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "bindings/compat/features.hpp"
#include "core/descriptor.hpp"
#include "core/installation.hpp"
#include "tools/mpiexec/text.hpp"

namespace tessera::launcher {
namespace {

// Fewer if the file ends, or claims an absurd number.
template <class T>
std::vector<T> read_items(const Descriptor& file, std::size_t offset, std::size_t count) {
  constexpr std::size_t most = 4096;
  std::vector<T> items(std::min(count, most));
  const ssize_t bytes =
      ::pread(file.get(), items.data(), items.size() * sizeof(T), static_cast<off_t>(offset));
  items.resize(std::max<ssize_t>(bytes, 0) / sizeof(T));
  return items;
}

// Whether the program itself names Tessera's library. The auditor finds any other way of needing it.
bool is_native(const std::string& program) {
  const Descriptor file(::open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const auto header = read_items<ElfW(Ehdr)>(file, 0, 1);
  if (header.empty() || !std::equal(header[0].e_ident, header[0].e_ident + SELFMAG, ELFMAG)) return false;
  const auto segments = read_items<ElfW(Phdr)>(file, header[0].e_phoff, header[0].e_phnum);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return false;
  const auto entries = read_items<ElfW(Dyn)>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(ElfW(Dyn)));
  const auto strings = std::ranges::find(entries, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (strings == entries.end()) return false;
  const auto holder = std::ranges::find_if(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && strings->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return false;

  const std::size_t names = holder->p_offset + strings->d_un.d_ptr - holder->p_vaddr;
  return std::ranges::any_of(entries, [&](const ElfW(Dyn) & entry) {
    if (entry.d_tag != DT_NEEDED) return false;
    const auto name = read_items<char>(file, names + entry.d_un.d_val, 32);
    return compat::is_native_library({name.data(), name.size()});
  });
}

void put_first(Variables& variables, const std::string& name, const std::string& path) {
  std::string& list = variables[name];
  list = list.empty() ? path : path + ':' + list;
}

void take_out(Variables& variables, const std::string& name, const std::string& ending) {
  const auto variable = variables.find(name);
  if (variable == variables.end()) return;
  std::string& list = variable->second += ':';
  for (std::size_t place = 0; (place = list.find(ending + ':')) != std::string::npos;) {
    const std::size_t start = list.rfind(':', place) + 1;
    list.erase(start, place + ending.size() + 1 - start);
  }
  if (list.empty()) {
    variables.erase(variable);
  } else {
    list.pop_back();
  }
}

}  // namespace

void forget_drop_ins(Variables& variables) {
  take_out(variables, "LD_AUDIT", compat::auditor_file);
  for (const char* folder : compat::family_folders) take_out(variables, "LD_LIBRARY_PATH", folder);
}

void use_drop_ins(Variables& variables, const std::string& program) {
  forget_drop_ins(variables);  // A spawned job is assigned its parent's.
  const std::string& prefix = installation_prefix();
  const std::string auditor = prefix + compat::auditor_file;
  if (prefix.find(':') != std::string::npos || ::access(auditor.c_str(), R_OK) != 0) return;
  if (!is_native(program)) return put_first(variables, "LD_AUDIT", auditor);
  // The auditor would come to the same, but only by executing the program again.
  for (const char* folder : compat::family_folders) put_first(variables, "LD_LIBRARY_PATH", prefix + folder);
}

}  // namespace tessera::launcher
