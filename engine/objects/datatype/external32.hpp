// The standard's portable representation: big-endian, IEEE, and of sizes that it fixes.
#pragma once

#include "engine/objects/datatype/buffer.hpp"

namespace tessera {

inline Count external32_bytes(const Buffer& buffer) { return buffer.count * buffer.type->external_size(); }

// `external` has external32_bytes of the buffer. A long or a wchar_t is narrower there than in memory, and a
// value that does not fit throws MPI_ERR_CONVERSION.
void pack_external32(const Buffer& from, std::byte* external);
void unpack_external32(const Buffer& to, const std::byte* external);

}  // namespace tessera
