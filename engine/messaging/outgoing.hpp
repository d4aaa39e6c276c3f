// Moves what waits to go out into the channels, as they have room.
#pragma once

#include "engine/messaging/peer.hpp"

namespace tessera {

// Sends as much as fits now, behind whatever waits already.
void enqueue_send(Peer& peer, Request& send);

// The receiver has matched an offer.
void start_stream(Peer& peer, const Acceptance& acceptance);

void mark_busy(Peer& peer);

// For a peer that is gone: what waits to go to it fails.
void stop_sending(Peer& peer);

// Whether a peer waits for a control frame that has yet to go. Credit does not count, since its peer may have
// exited, and neither does a peer that is known to be gone.
bool owes_answers();

namespace detail {
inline constinit bool any_peer_busy = false;
bool flush_busy_peers();
}  // namespace detail

// Returns whether anything went out.
inline bool flush_outgoing() { return detail::any_peer_busy && detail::flush_busy_peers(); }

}  // namespace tessera
