#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// The value of MPI_TAG_UB and its kin, which every communicator has; null for any other key.
int* predefined_attribute(int key);

}  // namespace tessera
