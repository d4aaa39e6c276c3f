#include <cstring>

#include "core/base/error.hpp"
#include "core/mca/shared_object.hpp"
#include "core/os/elf_file.hpp"

namespace tessera::mca {

std::string inspect_shared_object(const std::string& path) {
  const ElfFile file(path);
  if (file.error() != 0) fail(MPI_ERR_OTHER, "it cannot be read: {}", std::strerror(file.error()));
  const std::optional<ElfW(Ehdr)>& header = file.header();
  if (!header) fail(MPI_ERR_OTHER, "it is not a shared library");
  if (header->e_type != ET_DYN || header->e_phentsize != sizeof(ElfW(Phdr)))
    fail(MPI_ERR_OTHER, "it is not a shared library for this kind of machine");
  if (file.segments().size() != header->e_phnum) fail(MPI_ERR_OTHER, "it is truncated; install it again");

  const std::uint64_t size = file.size();
  for (const ElfW(Phdr) & segment : file.segments())
    if (segment.p_filesz > 0 && (segment.p_offset > size || segment.p_filesz > size - segment.p_offset))
      fail(MPI_ERR_OTHER, "it is truncated at {} bytes; install it again", size);

  std::string digits;
  for (const unsigned char byte : file.build_id()) digits += fmt::format("{:02x}", byte);
  return digits;
}

}  // namespace tessera::mca
