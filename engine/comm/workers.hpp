// Spreads communicators over several workers, so that threads that use different communicators share no lock.
//
// All ranks of a communicator must choose the same worker. So they agree on a number of workers together with
// their components, and then each derives the worker from the context id.
#pragma once

#include <optional>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// How many workers this process offers for a new family of communicators, if more than one.
std::optional<int> workers_on_offer();

// For an intracommunicator of some of the parent's processes. Starts the worker if it is new.
Worker& worker_for(const Communicator& parent, const Group& group, ContextId context);

// Gives the communicator carriers if all its ranks rule out a wildcard. Collective.
void spread_messages(Communicator& communicator);

}  // namespace tessera
