// Revoking a communicator ends its operations on all of its processes.
#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera::fault {

void revoke(Communicator& communicator);

// The same with fewer messages, for where many processes do it at once.
void revoke_through_neighbours(Communicator& communicator);

// Another process says so, perhaps of a communicator that this one has yet to make. It may be called from a
// btl.
void on_revocation(ContextId context);
bool take_revocations();

// Takes a communicator's context for users' messages.
bool was_revoked(ContextId context);

// A process that has died may have been the one to pass them on.
void repeat_revocations();

// Those of a group's live members that are a power of two away from this one, among the live. A few deaths
// that nobody knows of yet cannot cut this graph apart.
std::vector<Rank> live_neighbours(const Group& group);

}  // namespace tessera::fault
