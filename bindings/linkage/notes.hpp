// ELF notes that say what a program or library has to do with Tessera. Unlike symbols, they survive
// stripping.
#pragma once

#include <cstdint>
#include <string_view>

namespace tessera::compat {

struct Note {
  std::uint32_t name_bytes = sizeof name;
  std::uint32_t content_bytes = 0;
  std::uint32_t type;
  char name[8] = "Tessera";

  // `notes` are the bytes of a PT_NOTE segment.
  bool is_among(std::string_view notes) const {
    return notes.find(std::string_view{reinterpret_cast<const char*>(this), sizeof *this}) !=
           std::string_view::npos;
  }
};

inline constexpr Note compiled_with_own_header{.type = 1};  // api/note.txt puts it into mpi.h.
inline constexpr Note part_of_tessera{.type = 2};

}  // namespace tessera::compat

// Marks the program or library that the file is linked into.
#define TESSERA_MARK_AS_OWN                   \
  [[gnu::used, gnu::section(".note.tessera"), \
    gnu::aligned(4)]] static constexpr ::tessera::compat::Note own_note = ::tessera::compat::part_of_tessera
