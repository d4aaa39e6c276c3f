// A communicator is troubled once it has been revoked or a member has died. Only then do operations ask
// whether they may go on, so that those on other communicators pay for one flag.
#pragma once

#include <tessera/extensions.h>

#include "engine/messaging/request.hpp"

namespace tessera::fault {

// Of Traffic::one_sided: the messages of agreements, which work on a revoked communicator too.
inline constexpr Tag agreement_tag = -200;

// The error class for a transfer with that peer, or MPI_SUCCESS. Wildcards are left to `interrupts`.
int trouble_with(const Communicator& communicator, Rank peer, Traffic traffic, Tag tag);

// Throws unless a collective may start.
void refuse_if_troubled(const Communicator& communicator);

// A collective's buffers must last while this holds.
bool has_data_in_flight(const Communicator& communicator);

// Whether a receive from any source might wait for a process whose death the user has not acknowledged.
bool interrupts_wildcards(const Communicator& communicator);
bool is_interrupted(const Request& request);

// For a request that the user has no handle to, and so cannot wait for again. Returns whether it has ended
// it.
bool fail_if_interrupted(const Request& request);

// After a death or a revocation: marks the communicators, and ends the transfers that cannot finish.
void spread_trouble();

// Its members that are known to be dead, in the order of their discovery.
std::vector<Process> dead_members(Communicator& communicator);

}  // namespace tessera::fault
