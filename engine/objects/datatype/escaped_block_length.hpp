#pragma once

#include <climits>

namespace tessera {

// The standard ABI uses 19 for MPI_DISTRIBUTE_DFLT_DARG, but programs built for other MPIs may have blocks of
// that length. The drop-in libraries pass this in its place.
inline constexpr int escaped_block_length = INT_MIN + 19;

}  // namespace tessera
