// Credit bounds what senders can heap up at a receiver, to mpi_unexpected_limit in all.
//
// In a small job each sender has an equal part of that. In a large one such parts would be too small to be of
// use, so they come from half of it, and the other half goes to the senders that ask for more.
#pragma once

#include "engine/messaging/protocol/frames.hpp"
#include "engine/objects/group/group.hpp"

namespace tessera {

struct Peer;

// The credit with which this process and the peer each start. Both compute the same value.
Count first_allowance(Process peer, int job_size);

// The credit that a worker keeps back for senders that ask for more.
Count credit_in_reserve();

// For a message that is short enough to be eager, but lacks the credit. Returns whether more may come, so
// that the message should wait.
bool ask_for_credit(Peer& to, Count message_bytes);

void on_credit(Peer& from, const Credit& frame);

}  // namespace tessera
