#include "engine/messaging/outgoing.hpp"

#include <tessera/extensions.h>

#include <algorithm>
#include <cstring>

#include "core/base/immortal.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {
namespace {

using Stage = Request::Stage;

std::vector<Peer*>& busy_peers() {
  static Immortal<std::vector<Peer*>> peers;
  return *peers;
}

// Counts frames, so that callers can tell whether anything happened.
constinit std::uint64_t frames_sent = 0;

// Several pieces let the receiver copy one out while the sender copies the next in.
Count piece_size(const Peer& peer, Count total) {
  constexpr Count pieces = 8;
  constexpr Count line = 64;
  const tessera_btl_endpoint& limits = *peer.channel.endpoint;
  const Count most =
      std::clamp<Count>(total / pieces / line * line, static_cast<Count>(limits.smallest_fragment),
                        static_cast<Count>(limits.largest_fragment));
  if (total % most == 0) return most;
  // Equal ones, since a scrap at the end would cost as much as a whole piece.
  const Count count = total / most + 1;
  return std::min(most, (total / count + line) / line * line);
}

// Each of these returns false if the channel filled up first.

bool send_direct_piece(Peer& peer, Request& send) {
  const Count bytes =
      std::min(static_cast<Count>(peer.channel.endpoint->largest_direct), send.total - send.moved);
  const FrameKind kind = send.eager ? FrameKind::continuation : FrameKind::data;
  const bool sent =
      peer.channel.send_directly(peer.channel.endpoint, static_cast<std::uint32_t>(kind),
                                 frame_header(Piece{send.moved, send.remote_id}),
                                 send.buffer.data() + send.moved, static_cast<std::size_t>(bytes)) != 0;
  peer.in_direct_frame = sent ? nullptr : &send;
  if (!sent) return false;
  send.moved += bytes;
  ++frames_sent;
  return true;
}

bool send_pieces(Peer& peer, Request& send) {
  const bool may_go_directly = peer.channel.send_directly != nullptr && send.buffer.is_contiguous();
  while (may_go_directly &&
         send.total - send.moved >= static_cast<Count>(peer.channel.endpoint->smallest_direct))
    if (!send_direct_piece(peer, send)) return false;

  const FrameKind kind = send.eager ? FrameKind::continuation : FrameKind::data;
  const Count piece = piece_size(peer, send.total);
  while (send.moved < send.total) {
    const Count bytes = std::min(piece, send.total - send.moved);
    std::byte* room = peer.reserve(bytes);
    if (room == nullptr) return false;
    peer.fill(room, send.buffer, send.moved, bytes);
    peer.commit(kind, Piece{send.moved, send.remote_id}, bytes);
    send.moved += bytes;
    ++frames_sent;
  }
  return true;
}

bool send_whole(Peer& peer, Request& send) {
  std::byte* room = peer.reserve(send.total);
  if (room == nullptr) return false;
  peer.fill(room, send.buffer, 0, send.total);
  peer.commit(FrameKind::whole, send.envelope, send.total);
  send.moved = send.total;
  return true;
}

bool announce(Peer& peer, const Request& send, FrameKind kind) {
  const Announcement announcement{send.total, send.id()};
  std::byte* room = peer.reserve(sizeof announcement);
  if (room == nullptr) return false;
  std::memcpy(room, &announcement, sizeof announcement);
  if (kind == FrameKind::head) {
    peer.commit_lazily(kind, send.envelope, sizeof announcement, true);
  } else {
    peer.commit(kind, send.envelope, sizeof announcement);
  }
  return true;
}

bool send_envelope(Peer& peer, Request& send) {
  const bool is_within_limits = send.total <= static_cast<Count>(peer.channel.endpoint->eager_limit) &&
                                credit_for(send.total) <= peer.credit;
  const bool eager = send.eager || (is_within_limits && !send.synchronous);
  const bool sent = !eager                             ? announce(peer, send, FrameKind::offer)
                    : send.total <= peer.largest_whole ? send_whole(peer, send)
                                                       : announce(peer, send, FrameKind::head);
  if (!sent) return false;
  if (eager) peer.credit -= credit_for(send.total);
  tell_monitor(&Monitor::sent, peer, send.total);
  send.eager = eager;
  send.stage = eager ? Stage::sending : Stage::offered;
  ++frames_sent;
  return true;
}

bool flush_backlog(Peer& peer) {
  while (!peer.backlog.empty()) {
    Request& send = peer.backlog.front();
    if (send.stage == Stage::queued && !send_envelope(peer, send)) return false;
    if (send.stage == Stage::sending && !send_pieces(peer, send)) return false;
    peer.backlog.remove(send);
    if (send.stage == Stage::sending) send.finish();
  }
  return true;
}

bool flush_streams(Peer& peer) {
  while (!peer.streams.empty()) {
    Request& send = peer.streams.front();
    if (!send_pieces(peer, send)) return false;
    peer.streams.remove(send);
    send.finish();
  }
  return true;
}

bool flush_controls(Peer& peer) {
  for (; !peer.controls.empty() && peer.reserve(0) != nullptr; peer.controls.pop_front(), ++frames_sent)
    peer.commit(peer.controls.front().kind, peer.controls.front().header, 0);
  return peer.controls.empty();
}

// Controls go first: a retraction must not be overtaken by a later offer with the same id.
bool flush(Peer& peer) {
  if (peer.in_direct_frame != nullptr && !send_direct_piece(peer, *peer.in_direct_frame)) return false;
  return (peer.controls.empty() || flush_controls(peer)) && flush_backlog(peer) && flush_streams(peer);
}

}  // namespace

void mark_busy(Peer& peer) {
  if (peer.busy) return;
  busy_peers().push_back(&peer);
  peer.busy = true;
  detail::any_peer_busy = true;
}

void stop_sending(Peer& peer) {
  peer.controls.clear();
  peer.in_direct_frame = nullptr;
  for (SendLine* line : {&peer.backlog, &peer.streams}) {
    while (!line->empty()) {
      Request& send = line->front();
      line->remove(send);
      send.outcome.error = MPIX_ERR_PROC_FAILED;
      send.finish();
    }
  }
  if (std::exchange(peer.busy, false)) std::erase(busy_peers(), &peer);
}

void enqueue_send(Peer& peer, Request& send) {
  send.stage = Stage::queued;
  peer.backlog.push(send);
  if (!flush(peer)) mark_busy(peer);
}

void start_stream(Peer& peer, const Acceptance& acceptance) {
  Request& send = Request::with_id(acceptance.send);
  send.total = acceptance.bytes;
  send.remote_id = acceptance.receive;
  send.stage = Stage::sending;
  peer.streams.push(send);
  mark_busy(peer);
}

bool owes_answers() {
  for (const Peer* peer : busy_peers())
    for (const Peer::ControlFrame& frame : peer->controls)
      if (frame.kind != FrameKind::credit && !peer->is_lost) return true;
  return false;
}

bool detail::flush_busy_peers() {
  const std::uint64_t before = frames_sent;
  const std::size_t now_idle = std::erase_if(busy_peers(), [](Peer* peer) {
    peer->busy = !flush(*peer);
    return !peer->busy;
  });
  any_peer_busy = !busy_peers().empty();
  return frames_sent != before || now_idle > 0;
}

}  // namespace tessera
