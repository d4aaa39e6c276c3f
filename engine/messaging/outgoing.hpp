#pragma once

#include <vector>

#include "engine/messaging/peer.hpp"

namespace tessera {

// Moves a worker's waiting frames into the channels, as they have room.
class Outgoing {
 public:
  // Sends as much as fits now, behind whatever waits already.
  void enqueue(Peer& peer, Request& send);

  void on_clear_to_send(Peer& peer, const Clearance& clearance);
  void on_overtaken(Peer& peer, const Clearance& clearance);

  void mark_busy(Peer& peer);

  // For a peer that is gone: fails the sends that wait for it, and drops its control frames.
  void stop(Peer& peer);

  // Whether a peer waits for a control frame that has yet to go. Credit and `stopped` do not count, since
  // their peer may have exited, and neither does a peer that is known to be gone.
  bool owes_answers() const;

  // Returns whether anything went out.
  bool flush() { return !busy_peers_.empty() && flush_busy_peers(); }

  std::uint64_t frames_sent = 0;  // By `enqueue` and `flush`.

 private:
  bool flush_busy_peers();

  std::vector<Peer*> busy_peers_;
};

}  // namespace tessera
