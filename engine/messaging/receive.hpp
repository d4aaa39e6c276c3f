// The receiving side: matches messages with receives, and stores their data.
#pragma once

#include "engine/messaging/message.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {

// Which messages a receive or probe takes. `rank` and `tag` may be wildcards, and `rank` MPI_PROC_NULL.
struct Selector {
  Communicator& communicator;
  Rank rank;
  Tag tag;
  Traffic traffic = Traffic::user;

  Envelope pattern() const { return {communicator.context(traffic), rank, tag}; }
};

// All contexts share these, so a message for a communicator that is not made yet simply waits.
// Each holds a reference to its entries.
inline constinit PostedQueue<Request> posted_receives;
inline constinit UnexpectedQueue<Message> unexpected_messages;

// Takes the messages of Traffic::one_sided, for which nobody posts a receive. Their data may be yet to come.
inline void (*on_one_sided_message)(Ref<Message> message) = nullptr;

// Starts a request whose buffer is set.
void start_receive(Request& request, const Selector& from);

Ref<Request> start_receive(const Buffer& buffer, const Selector& from);
void receive(const Buffer& buffer, const Selector& from, MPI_Status* status = MPI_STATUS_IGNORE);

// Takes a message out of the unexpected queue.
Ref<Message> claim(Message& message);

// Receives a message that has been claimed.
Ref<Request> start_receive(const Buffer& buffer, Message& message);

}  // namespace tessera
