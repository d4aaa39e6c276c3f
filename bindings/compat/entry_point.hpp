// What the entry points of a drop-in library need.
#pragma once

#include "bindings/compat/arguments.hpp"
#include "bindings/compat/callbacks.hpp"
#include "bindings/compat/results.hpp"
#include "bindings/fortran/lengths.hpp"
#include "bindings/linkage/weak_twin.hpp"

namespace tessera::compat {

using fortran::is_root;
using fortran::neighbors_of;
using fortran::peers_of;

inline int integer_of(Handle<MPI_Comm> communicator) {
  return HandleCodec<MPI_Comm>::to_fortran(communicator);
}

// Structures with MPI_LB or MPI_UB, which Tessera has only in Fortran, are made there.
bool has_bound_markers(const Handle<MPI_Datatype>* types, int count);
int create_marked_struct(int count, const int* lengths, const MPI_Aint* displacements,
                         const Handle<MPI_Datatype>* types, Handle<MPI_Datatype>* result);

}  // namespace tessera::compat
