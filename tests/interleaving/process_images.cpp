#include "process_images.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace tessera::interleaving {
namespace {

// The writable segment, without its beginning, which the loader has made read-only.
int find_variables(dl_phdr_info* library, std::size_t, void* result) {
  if (std::strstr(library->dlpi_name, "libmodelled_rank") == nullptr) return 0;
  ElfW(Addr) start = 0;
  ElfW(Addr) end = 0;
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type == PT_GNU_RELRO) start = segment.p_vaddr + segment.p_memsz;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) end = segment.p_vaddr + segment.p_memsz;
  }
  *static_cast<std::span<std::byte>*>(result) = {reinterpret_cast<std::byte*>(library->dlpi_addr + start),
                                                 end - start};
  return 1;
}

std::span<std::byte> variables() {
  static std::span<std::byte> found;
  if (found.empty()) dl_iterate_phdr(find_variables, &found);
  return found;
}

}  // namespace

ProcessImages::ProcessImages() {
  static const std::vector<std::byte> as_loaded(variables().begin(), variables().end());
  images_.fill(as_loaded);
}

void ProcessImages::switch_to(int process) {
  if (process == current_) return;
  put_aside();
  std::ranges::copy(images_[process], variables().begin());
  current_ = process;
}

void ProcessImages::put_aside() {
  if (current_ != none) std::ranges::copy(variables(), images_[current_].begin());
  current_ = none;
}

}  // namespace tessera::interleaving
