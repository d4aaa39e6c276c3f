// Turns the arguments of each neighbourhood collective into a Collective. A direction's type is LateBuffer
// where all neighbours' blocks are equal, and otherwise LateBlocks.
#pragma once

#include "bindings/arguments/late_arguments.hpp"
#include "engine/collective/collective.hpp"
#include "info/info.hpp"

namespace tessera::collective {

template <class Outgoing, class Incoming>
Collective among_neighbors(tessera_coll_operation operation, const Outgoing& outgoing,
                           const Incoming& incoming, Communicator& communicator);

// For the bytes that hooks are told of.
int destination_count(const Communicator& communicator);

}  // namespace tessera::collective
