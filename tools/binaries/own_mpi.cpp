#include "tools/binaries/own_mpi.hpp"

#include <algorithm>
#include <cstring>

#include "bindings/linkage/features.hpp"

namespace tessera::binaries {
namespace {

// Without this note, the strings below would make mpiexec itself look like another MPI.
TESSERA_MARK_AS_OWN;

// The keys of the messages with which MPICH's and Open MPI's MPI_Init fail.
bool has_texts_of_an_mpi(const ElfFile& file) {
  const std::string_view constants = file.constants();
  const auto holds = [&](std::string_view text) {
    return !constants.empty() &&
           ::memmem(constants.data(), constants.size(), text.data(), text.size()) != nullptr;
  };
  return holds("**mpi_init") || holds("mpi_init:startup:");
}

}  // namespace

bool has_note(const ElfFile& file, const compat::Note& note) {
  return std::ranges::any_of(file.notes(), [&](const std::string& notes) { return note.is_among(notes); });
}

bool is_library_of_another_mpi(const std::string& path) {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  if (!compat::is_another_mpi(name) && !name.starts_with("libmpi_abi.so")) return false;
  const ElfFile file(path);
  bool defines_init = false;
  file.for_each_global_symbol(
      [&](std::string_view symbol, bool is_defined) { defines_init |= is_defined && symbol == "MPI_Init"; });
  return defines_init && !has_note(file, compat::part_of_tessera);
}

bool has_mpi_inside(const std::string& program) {
  const ElfFile file(program);
  const auto is_mpi = [](const std::string& library) { return !compat::family_of(library).empty(); };
  if (has_note(file, compat::part_of_tessera) || std::ranges::any_of(file.needed_libraries(), is_mpi))
    return false;
  if (file.is_stripped()) return has_texts_of_an_mpi(file);

  bool defines_init = false;
  bool may_forward = false;  // As a profiler does, or a layer that opens an MPI while it runs.
  file.for_each_global_symbol([&](std::string_view name, bool is_defined) {
    if (is_defined) {
      defines_init |= name == "MPI_Init" || name == "MPI_Init_thread" || name == "mpi_init_";
    } else {
      may_forward |= name.starts_with("MPI_") || name.starts_with("PMPI_") || name.starts_with("pmpi_") ||
                     name.starts_with("dlsym");
    }
  });
  return defines_init && (!may_forward || has_texts_of_an_mpi(file));
}

}  // namespace tessera::binaries
