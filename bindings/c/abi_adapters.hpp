// The answers of the MPI_Abi calls, and the properties that a separately built Fortran layer sets.
#pragma once

#include "info/info.hpp"

namespace tessera {

KeyValues describe_abi();

// Each may be set once. Until then the properties are null, and getting the booleans returns false.
void set_fortran_properties(const KeyValues& properties);
Ref<Info> fortran_properties();
void set_fortran_booleans(int size, const std::byte* true_value, const std::byte* false_value);
bool get_fortran_booleans(int size, std::byte* true_value, std::byte* false_value);

}  // namespace tessera
