// The copies of array sections that requests are using.
#pragma once

#include <initializer_list>

#include "bindings/fortran/section.hpp"

namespace tessera::fortran {

// Hands any copies of these sections over to a new request, which may get another number. Returns an error
// code.
int keep_copies(int* request, std::initializer_list<Section*> sections);

}  // namespace tessera::fortran
