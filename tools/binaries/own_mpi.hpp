// Recognises an MPI that is not Tessera, in a library or linked into a program.
#pragma once

#include <string>

#include "bindings/linkage/notes.hpp"
#include "core/os/elf_file.hpp"

namespace tessera::binaries {

bool has_note(const ElfFile& file, const compat::Note& note);
bool is_library_of_another_mpi(const std::string& path);
bool has_mpi_inside(const std::string& program);

}  // namespace tessera::binaries
