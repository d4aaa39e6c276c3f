#pragma once

#include "engine/messaging/message.hpp"
#include "engine/messaging/peer.hpp"

namespace tessera {

// Cancels a send or receive that has no match yet. For an offer that takes an answer from its receiver.
void cancel_transfer(Request& request);

void on_retraction(Peer& from, const Reference& offer);

// A retraction names its offer by the send. Unexpected offers are indexed by that once the first has come.
namespace detail {
inline constinit bool offers_are_indexed = false;
void add_offer(Message& offer);
void remove_offer(const Message& offer);
}  // namespace detail

inline void note_unexpected(Message& message) {
  if (message.is_offer && detail::offers_are_indexed) detail::add_offer(message);
}

inline void note_claimed(const Message& message) {
  if (message.is_offer && detail::offers_are_indexed) detail::remove_offer(message);
}

// Makes sure that a transfer no longer touches its buffer, whether or not it can be cancelled.
void abandon_transfer(Request& request);

}  // namespace tessera
