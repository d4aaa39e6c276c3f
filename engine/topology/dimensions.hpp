#pragma once

#include <span>

namespace tessera {

// MPI_Dims_create: fills in the lengths that are 0, in falling order, so that the grid has that many nodes.
// The longest and the shortest of them are as close as can be.
void choose_dimensions(int nodes, std::span<int> lengths);

}  // namespace tessera
