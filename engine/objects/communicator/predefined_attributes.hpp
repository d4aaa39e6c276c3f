#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// The value of a predefined attribute such as MPI_TAG_UB, which every communicator has; null for other keys.
int* predefined_attribute(int key);

}  // namespace tessera
