// The calls that change a file's state and move no data.
#pragma once

#include "engine/io/file/file.hpp"

namespace tessera::io {

// These are collective.
void set_view(File& file, Count displacement, const Datatype& etype, const Datatype& filetype,
              std::string_view representation, const KeyValues& hints);
void set_hints(File& file, const KeyValues& hints);
void set_atomicity(File& file, bool atomic);
void set_size(File& file, Count size);
void preallocate(File& file, Count size);
void sync(File& file);
void seek_shared(File& file, Count offset, int whence);

void seek(File& file, Count offset, int whence);
Count size_of(const File& file);

}  // namespace tessera::io
