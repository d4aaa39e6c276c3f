// Where the drop-in libraries are, and what a program's imports tell about the MPI that it was built for.
#pragma once

#include <string_view>

namespace tessera::compat {

// Below the installation's prefix.
inline constexpr const char* auditor_file = "/lib/tessera/compat/redirect.so";
inline constexpr const char* open_mpi_folder = "/lib/tessera/compat/openmpi";
inline constexpr const char* mpich_folder = "/lib/tessera/compat/mpich";
// Has links to Tessera's own libraries and nothing else, so it can come first in any search path.
inline constexpr const char* standard_folder = "/lib/tessera/compat/standard";
inline constexpr const char* family_folders[] = {mpich_folder, open_mpi_folder, standard_folder};

inline constexpr const char* mpich_family = "MPICH, MVAPICH or Intel MPI";

// Not with substr, which may throw: the auditor has no C++ library.
inline std::string_view file_name_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

inline bool is_native_library(std::string_view file_name) {
  return file_name == "libmpi_abi.so" || file_name.starts_with("libmpi_abi.so.1") ||
         file_name.starts_with("libmpi_fortran.so");
}

// True for any library that another MPI may bring.
inline bool is_foreign_library(std::string_view file_name) {
  return file_name.starts_with("libmpi") && !is_native_library(file_name);
}

// "the C++ bindings that MPI-3.0 removed", say; null if the symbol is no sign of such a feature.
inline const char* lacking_feature(std::string_view symbol) {
  if (symbol == "_ZN3MPI10COMM_WORLDE") return "the C++ bindings that MPI-3.0 removed";
  return nullptr;
}

// True only for the main library of another MPI.
inline bool is_another_mpi(std::string_view file_name) {
  return file_name.starts_with("libmpi.so") || file_name.starts_with("libmpich.so") ||
         file_name.starts_with("libmpi_ilp64.so") || file_name.starts_with("libmpi_abi.so.0");
}

// The MPI that a library of this name belongs to; empty if the name does not show one.
inline std::string_view family_of(std::string_view file_name) {
  if (is_native_library(file_name)) return "Tessera";
  if (is_foreign_library(file_name) && file_name.ends_with(".so.40")) return "Open MPI";
  if (is_foreign_library(file_name) && file_name.ends_with(".so.12")) return mpich_family;
  if (file_name == "libmpi.so.0" || file_name == "libmpifort.so.0" || file_name == "libmpicxx.so.0")
    return mpich_family;
  return is_another_mpi(file_name) ? file_name : std::string_view{};
}

}  // namespace tessera::compat
