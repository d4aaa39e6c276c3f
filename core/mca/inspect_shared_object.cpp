#include <link.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "core/base/error.hpp"
#include "core/mca/shared_object.hpp"
#include "core/os/files.hpp"

namespace tessera::mca {
namespace {

std::string hexadecimal(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::string find_build_id(const InputFile& file, const ElfW(Phdr) & segment) {
  std::string notes(segment.p_filesz, '\0');
  if (!file.read_at(segment.p_offset, notes.data(), notes.size())) return {};
  const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };

  ElfW(Nhdr) note;
  for (std::size_t at = 0; at + sizeof note <= notes.size();) {
    std::memcpy(&note, &notes[at], sizeof note);
    const std::size_t content = aligned(at + sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return hexadecimal(notes.substr(content, note.n_descsz));
    at = aligned(content + note.n_descsz);
  }
  return {};
}

}  // namespace

std::string inspect_shared_object(const std::string& path) {
  // Opening a named pipe would wait for ever.
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    fail(MPI_ERR_OTHER, "it is not a shared library");
  const InputFile file(path);
  if (!file.is_open()) fail(MPI_ERR_OTHER, "it cannot be read: {}", std::strerror(errno));

  ElfW(Ehdr) header;
  if (!file.read_at(0, &header, sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    fail(MPI_ERR_OTHER, "it is not a shared library");
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(ElfW(Phdr)))
    fail(MPI_ERR_OTHER, "it is not a shared library for this kind of machine");

  std::vector<ElfW(Phdr)> segments(header.e_phnum);
  if (!file.read_at(header.e_phoff, segments.data(), segments.size() * sizeof(ElfW(Phdr))))
    fail(MPI_ERR_OTHER, "it is truncated; install it again");

  const std::uint64_t size = file.size();
  std::string build_id;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_filesz > 0 && (segment.p_offset > size || segment.p_filesz > size - segment.p_offset))
      fail(MPI_ERR_OTHER, "it is truncated at {} bytes; install it again", size);
    if (segment.p_type == PT_NOTE && build_id.empty()) build_id = find_build_id(file, segment);
  }
  return build_id;
}

}  // namespace tessera::mca
