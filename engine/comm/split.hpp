#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// Of an intracommunicator or an intercommunicator. Null where the colour is MPI_UNDEFINED.
Ref<Communicator> split(Communicator& parent, int colour, int key);

Ref<Communicator> split_by_type(Communicator& parent, int type, int key, const KeyValues& hints);

// For each type of resource that a split can be guided by: whether this process is bound within one of them.
KeyValues describe_hardware_resources();

}  // namespace tessera
