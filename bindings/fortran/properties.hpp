#pragma once

namespace tessera::fortran {

// Tells the library what MPI_Abi_get_fortran_info and MPI_Abi_get_fortran_booleans should answer, unless
// the program has done so.
void announce_properties();

}  // namespace tessera::fortran
