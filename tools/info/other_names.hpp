// What tessera_info does under the names by which scripts ask Open MPI and MPICH about themselves. The
// answers have those programs' form, say only what holds for Tessera, and name it. Both throw on a bad
// argument.
#pragma once

#include <span>

namespace tessera::listing {

void run_as_ompi_info(std::span<char* const> arguments);
void run_as_mpichversion(std::span<char* const> arguments);

}  // namespace tessera::listing
