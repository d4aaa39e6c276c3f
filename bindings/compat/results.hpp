// Results that hold constants where their types do not show it. Each is translated in place.
#pragma once

#include "bindings/compat/codecs.hpp"

namespace tessera::compat {

void translate_attribute(int key, void* value);
void translate_contents(Handle<MPI_Datatype> datatype, int* integers);
void remove_long_keys(Handle<MPI_Info> hints);
void translate_detached(void* address);
void translate_error_codes(int* codes);  // Of the spawn that has just returned.

}  // namespace tessera::compat
