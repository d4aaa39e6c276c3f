#pragma once

#include "engine/messaging/monitor.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

// Ready sends are standard ones. Buffered sends are in buffered.hpp.
// An eager send never waits for its receiver, whatever the limits. It is for short messages to a process
// that may be about to exit.
enum class SendMode { standard, synchronous, eager };

// Where a message goes. `rank` may be MPI_PROC_NULL.
struct Address {
  Communicator& communicator;
  Rank rank;
  alignas(8) Tag tag;  // As in Selector.
  Traffic traffic = Traffic::user;

  Peer& peer() const { return communicator.worker().peer_of(communicator.peers().process(rank)); }
  Envelope envelope() const { return {communicator.context(traffic), communicator.rank, tag}; }
};

// A nonblocking send may be held back to share a packet with later ones, until some request is tested.
enum class Haste { now, by_completion };

// The fast path of a standard send. Returns false, having done nothing, if the send needs a request.
[[gnu::always_inline]] inline bool send_at_once(const Buffer& buffer, const Address& to,
                                                Haste haste = Haste::now) {
  if (to.communicator.has_failure) [[unlikely]]
    return false;
  if (to.rank == MPI_PROC_NULL) [[unlikely]]
    return true;
  Peer& peer = to.peer();
  const Count bytes = buffer.bytes();
  if (bytes > peer.largest_single_frame || credit_for(bytes) > peer.credit || !is_empty(peer.backlog) ||
      peer.in_direct_frame != nullptr)
    return false;
  std::byte* room = peer.reserve(bytes);
  if (room == nullptr) [[unlikely]]
    return false;
  peer.fill(room, buffer, 0, bytes);
  if (haste == Haste::now) {
    peer.commit(FrameKind::eager, to.envelope(), bytes);
  } else {
    peer.commit_lazily(FrameKind::eager, to.envelope(), bytes, false);
  }
  peer.credit -= credit_for(bytes);
  if (is_monitored()) [[unlikely]]
    tell_monitor(&Monitor::sent, peer, to.envelope(), bytes);
  return true;
}

// Starts a request whose buffer is set.
void start_send(Request& request, const Address& to, SendMode mode);

// These two always make a request. The second sends from a copy, so the buffer is free at once.
Ref<Request> start_send(const Buffer& buffer, const Address& to, SendMode mode);
Ref<Request> start_send_of_copy(const Buffer& buffer, const Address& to, SendMode mode = SendMode::standard);

void send_and_wait(const Buffer& buffer, const Address& to, SendMode mode);

[[gnu::always_inline]] inline void send(const Buffer& buffer, const Address& to) {
  if (!send_at_once(buffer, to)) send_and_wait(buffer, to, SendMode::standard);
}

[[gnu::always_inline]] inline Ref<Request> send_nonblocking(const Buffer& buffer, const Address& to,
                                                            Haste haste = Haste::now) {
  return send_at_once(buffer, to, haste) ? to.communicator.worker().completed_request()
                                         : start_send(buffer, to, SendMode::standard);
}

}  // namespace tessera
