// The data of a rendezvous may go from buffer to buffer. The sender offers it to its btl when it sends the
// request to send, so the receiver's btl can take it as soon as a receive matches, with no further handshake.
#pragma once

#include <optional>

#include "engine/messaging/peer.hpp"

namespace tessera {

// For a peer whose btl has bulk transfers.
bool may_go_in_bulk(const Peer& to, const Request& send);

// Empty if the btl cannot make the offer. Otherwise the offer must be withdrawn when the receiver has
// answered.
std::optional<BulkKey> offer_in_bulk(const Peer& to, Request& send);
void withdraw_from_bulk(const Peer& to, Request& send);

// For a receive that has matched: answers the sender and finishes when the data has arrived. Returns false if
// it has declined the offer instead. `from_device` is null for a message from host memory.
bool take_in_bulk(Request& receive, Peer& from, const Announcement& announced, const BulkKey& key,
                  const DeviceOffer* from_device);
void decline_bulk(const Peer& from, const Announcement& announced, const BulkKey& key);

// Whether a btl, here or at the other end, may be using the request's buffer.
inline bool is_in_bulk(const Request& request) {
  return (request.stage == Request::Stage::announced || request.stage == Request::Stage::receiving) &&
         request.bulk != nullptr;
}

}  // namespace tessera
