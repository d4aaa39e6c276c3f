// The properties that a separately built Fortran layer sets with the MPI_Abi calls.
#pragma once

#include "info/info.hpp"

namespace tessera {

// Each may be set once. Until then the properties are null, and getting the booleans returns false.
void set_fortran_properties(const KeyValues& properties);
Ref<Info> fortran_properties();
void set_fortran_booleans(int size, const std::byte* true_value, const std::byte* false_value);
bool get_fortran_booleans(int size, std::byte* true_value, std::byte* false_value);

}  // namespace tessera
