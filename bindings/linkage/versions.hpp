// The versions that Tessera gives when it is asked as another MPI: the newest whose binary interfaces the
// drop-in libraries have been compared with. Each such answer also names Tessera.
#pragma once

#include <string_view>

namespace tessera::compat {

inline constexpr std::string_view open_mpi_version = "5.0.11";
inline constexpr std::string_view mpich_version = "5.0.2";

}  // namespace tessera::compat
