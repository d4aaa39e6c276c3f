// Stops a program that needs more of another MPI than the drop-in libraries have, before any of it runs.
#pragma once

#include "bindings/linkage/loaded_object.hpp"

namespace tessera::redirect {

void refuse_if_unsupported(const LoadedObject& object, bool is_drop_in);

}  // namespace tessera::redirect
