// A long message may leave a device's memory without passing through host memory: a neighbour maps its
// allocation, and a network card takes it in a bulk transfer.
//
// Whether that works depends on drivers, cards and their settings, and cannot be queried. So a receiver
// trusts such a way only once the data that came by it has matched a sample, and after any failure it asks
// for frames.
#pragma once

#include <optional>

#include "engine/messaging/peer.hpp"

namespace tessera {

// For a send from a device. Empty if there is no such way. With a btl that takes device memory, the caller
// has yet to offer the bulk transfer.
std::optional<DeviceOffer> make_device_offer(Peer& to, const Request& send);

// Whether the peer's btl takes the buffer in a bulk transfer, though it is on a device.
bool btl_takes(const Peer& peer, const Buffer& buffer);

// One attempt to receive straight from or into a device's memory.
class DirectReceive {
 public:
  // Empty unless it may be tried. `offer` is null for a message from host memory.
  static std::optional<DirectReceive> begin(const Request& receive, Peer& from, const DeviceOffer* offer);

  // Returns whether the data is there. If not, this way from that peer is ruled out.
  bool end(const Request& receive, bool has_succeeded) const;

 private:
  DirectReceive(Peer::Proof& proof, std::optional<Sample> sample) : proof_{&proof}, sample_{sample} {}

  Peer::Proof* proof_;
  std::optional<Sample> sample_;
};

// For a receive that has matched a neighbour's offer. Returns whether it has the data.
bool take_by_mapping(const Request& receive, Peer& from, const DeviceOffer& offer);

}  // namespace tessera
