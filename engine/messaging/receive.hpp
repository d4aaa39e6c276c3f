// The receiving side: matches messages with receives, and stores their data.
#pragma once

#include "engine/messaging/worker.hpp"

namespace tessera {

// Which messages a receive or probe takes. `rank` and `tag` may be wildcards, and `rank` MPI_PROC_NULL.
struct Selector {
  Communicator& communicator;
  Rank rank;
  alignas(8) Tag tag;  // Apart from `rank`: one load of both would stall on the two stores.
  Traffic traffic = Traffic::user;

  Envelope pattern() const { return {communicator.context(traffic), rank, tag}; }

  // The oldest unexpected message that matches, or null.
  Message* find_unexpected() const { return communicator.worker().unexpected.find(pattern()); }
};

// Starts a request whose buffer is set.
void start_receive(Request& request, const Selector& from);

Ref<Request> start_receive(const Buffer& buffer, const Selector& from);
void receive(const Buffer& buffer, const Selector& from, MPI_Status* status = MPI_STATUS_IGNORE);

// Receives a message that is in no queue.
Ref<Request> start_receive(const Buffer& buffer, Message& message);

// What btls call with the frames that they receive.
tessera_btl_deliver deliver_frame;
tessera_btl_place place_frame;

// For a receive by rendezvous that wants its data in frames.
void clear_to_send(Request& receive, Peer& from, RequestId send);
// For a receive by rendezvous that has its data already: tells the sender, and ends.
void finish_rendezvous(Request& receive, Peer& from, RequestId send);

}  // namespace tessera
