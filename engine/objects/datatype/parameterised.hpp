// Predefined types that are asked for by their properties. The same arguments always give the same type,
// which cannot be freed.
#pragma once

#include "engine/objects/datatype/datatype.hpp"

namespace tessera {

// As Fortran's selected_real_kind and selected_int_kind. A real's precision or range may be MPI_UNDEFINED.
const Datatype& fortran_real_type(int precision, int range);
const Datatype& fortran_complex_type(int precision, int range);
const Datatype& fortran_integer_type(int range);

const Datatype& type_of_size(int type_class, int size);

// The pair for MPI_MINLOC and MPI_MAXLOC, or null if those cannot compare such values and indices.
const Datatype* value_index_type(const Datatype& value, const Datatype& index);
// The same, but null for a pair with no name unless the user has asked for those.
const Datatype* offered_pair_type(const Datatype& value, const Datatype& index);

// A new, committed pair, laid out as C would.
Ref<Datatype> make_pair_type(const Datatype& value, const Datatype& index, Representation representation,
                             int combiner);

}  // namespace tessera
