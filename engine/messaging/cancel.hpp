#pragma once

#include "engine/messaging/peer.hpp"

namespace tessera {

// Cancels a send or receive that has no match yet. After a request to send, that takes an answer from its
// receiver.
void cancel_transfer(Request& request);

void on_cancel(Peer& from, const Cancellation& cancellation);
void on_cancelled(Peer& from, const Cancellation& cancellation);

// Makes sure that a transfer no longer touches its buffer, whether or not it can be cancelled.
void abandon_transfer(Request& request);

}  // namespace tessera
