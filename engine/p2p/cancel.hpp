#pragma once

#include "engine/p2p/peer.hpp"

namespace tessera {

// Cancels a send or receive that has no match yet. For an offer that takes an answer from its receiver.
void cancel_transfer(Request& request);

void on_retraction(Peer& from, const Reference& offer);

// Makes sure that a transfer no longer touches its buffer, whether or not it can be cancelled.
void abandon_transfer(Request& request);

}  // namespace tessera
