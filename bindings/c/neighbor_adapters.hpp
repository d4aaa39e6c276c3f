// Turns the arguments of each neighbourhood collective into a Collective. `Blocks` is LateBuffer where all
// neighbours' blocks are equal, and otherwise LateBlocks.
#pragma once

#include "bindings/arguments/late_arguments.hpp"
#include "engine/collective/collective.hpp"
#include "info/info.hpp"

namespace tessera::collective {

template <class Blocks>
Collective neighbor_allgather(const LateBuffer& own, const Blocks& incoming, Communicator& communicator);
template <class Blocks>
Collective neighbor_alltoall(const Blocks& outgoing, const Blocks& incoming, Communicator& communicator);

// For the bytes that hooks are told of.
int destination_count(const Communicator& communicator);

}  // namespace tessera::collective
