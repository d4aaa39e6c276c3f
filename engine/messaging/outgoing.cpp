#include "engine/messaging/outgoing.hpp"

#include <tessera/extensions.h>

#include <algorithm>
#include <cstring>

#include "engine/messaging/bulk_transfer.hpp"
#include "engine/messaging/credit.hpp"
#include "engine/messaging/devices/device_offer.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {
namespace {

using Stage = Request::Stage;

void count_frame(const Peer& peer) { ++peer.worker.outgoing.frames_sent; }

// Several fragments let the receiver copy one out while the sender copies the next in.
Count fragment_size(const Peer& peer, Count total) {
  constexpr Count fragments = 4;
  constexpr Count line = 64;
  const tessera_btl_endpoint& limits = peer.channel.limits;
  const Count most =
      std::clamp<Count>(total / fragments / line * line, static_cast<Count>(limits.smallest_fragment),
                        static_cast<Count>(limits.largest_fragment));
  if (total % most == 0) return most;
  // Make the fragments equal, since a short last one would cost as much as a whole one.
  const Count count = total / most + 1;
  return std::min(most, (total / count + line) / line * line);
}

// Each of these returns false if the channel filled up first.

bool send_direct_fragment(Peer& peer, Request& send) {
  const Count bytes =
      std::min(static_cast<Count>(peer.channel.limits.largest_direct), send.total - send.moved);
  const FrameKind kind = send.eager ? FrameKind::eager_fragment : FrameKind::data;
  const bool sent = peer.channel.send_directly(
                        peer.channel.instance, peer.channel.endpoint, static_cast<std::uint32_t>(kind),
                        frame_header(Fragment{send.moved, send.remote_id}), send.buffer.data() + send.moved,
                        static_cast<std::size_t>(bytes)) != 0;
  peer.in_direct_frame = sent ? nullptr : &send;
  if (!sent) return false;
  send.moved += bytes;
  count_frame(peer);
  return true;
}

bool send_fragments_from_device(Peer& peer, Request& send, Count most) {
  DeviceTransfers& transfers = peer.worker.device_transfers;
  const Count fragment = fragment_size(peer, send.total);
  for (const Count start = send.moved; send.moved < send.total;) {
    if (send.moved - start >= most) return false;
    const std::span<const std::byte> next = transfers.next_of(send);
    if (next.empty()) return true;
    const Count bytes = std::min(fragment, std::ssize(next));
    std::byte* room = peer.reserve(bytes);
    if (room == nullptr) return false;
    peer.fill(room, Buffer::of_bytes(next.data(), bytes), 0, bytes);
    peer.commit(FrameKind::data, Fragment{send.moved, send.remote_id}, bytes);
    send.moved += bytes;
    transfers.note_sent(send, bytes);
    count_frame(peer);
  }
  return true;
}

// Also returns false once it has sent `most` bytes.
bool send_fragments(Peer& peer, Request& send, Count most = INT64_MAX) {
  if (send.buffer.is_on_device()) return send_fragments_from_device(peer, send, most);
  const bool may_go_directly = peer.channel.send_directly != nullptr && send.buffer.is_contiguous();
  while (may_go_directly &&
         send.total - send.moved >= static_cast<Count>(peer.channel.limits.smallest_direct))
    if (!send_direct_fragment(peer, send)) return false;

  const FrameKind kind = send.eager ? FrameKind::eager_fragment : FrameKind::data;
  const Count fragment = fragment_size(peer, send.total);
  for (const Count start = send.moved; send.moved < send.total;) {
    if (send.moved - start >= most) return false;
    const Count bytes = std::min(fragment, send.total - send.moved);
    std::byte* room = peer.reserve(bytes);
    if (room == nullptr) return false;
    peer.fill(room, send.buffer, send.moved, bytes);
    peer.commit(kind, Fragment{send.moved, send.remote_id}, bytes);
    send.moved += bytes;
    count_frame(peer);
  }
  return true;
}

bool send_single_frame(Peer& peer, Request& send) {
  std::byte* room = peer.reserve(send.total);
  if (room == nullptr) return false;
  peer.fill(room, send.buffer, 0, send.total);
  peer.commit(FrameKind::eager, send.envelope, send.total);
  send.moved = send.total;
  return true;
}

// `more` follows the announcement.
bool announce(Peer& peer, const Request& send, FrameKind kind,
              const Buffer& more = Buffer::of_bytes(nullptr, 0)) {
  const Announcement announcement{send.total, send.id(), 0};
  const Count bytes = Count{sizeof announcement} + more.bytes();
  std::byte* room = peer.reserve(bytes);
  if (room == nullptr) return false;
  std::memcpy(room, &announcement, sizeof announcement);
  pack(more, 0, {room + sizeof announcement, static_cast<std::size_t>(more.bytes())});
  if (kind == FrameKind::eager_head) {
    peer.commit_lazily(kind, send.envelope, bytes, true);
  } else {
    peer.commit(kind, send.envelope, bytes);
  }
  return true;
}

// `offer` is a BulkKey, or begins with one. Room in the channel is reserved first, since an offer that has
// been made cannot be undone without the receiver.
template <class Offer>
bool announce_in_bulk(Peer& peer, Request& send, FrameKind kind, const Offer& offer) {
  struct {
    Announcement announcement;
    Offer offer;
  } request{{send.total, send.id(), 0}, offer};
  std::byte* room = peer.reserve(sizeof request);
  if (room == nullptr) return false;
  const std::optional<BulkKey> key = offer_in_bulk(peer, send);
  if (key) request.announcement.bulk_btl = peer.channel.bulk_btl;
  std::memcpy(room, &request, sizeof request);
  if (key) std::memcpy(room + sizeof(Announcement), &*key, sizeof *key);
  peer.commit(key ? kind : FrameKind::request_to_send, send.envelope, sizeof request);
  return true;
}

bool request_to_send_from_device(Peer& peer, Request& send) {
  const std::optional<DeviceOffer> offer = make_device_offer(peer, send);
  if (!offer) return announce(peer, send, FrameKind::request_to_send);
  if (!peer.is_neighbour) return announce_in_bulk(peer, send, FrameKind::request_from_device, *offer);
  return announce(peer, send, FrameKind::request_from_device, Buffer::of_bytes(&*offer, sizeof *offer));
}

// A short message travels with its request to send, which saves a round trip if the receive is posted.
// Otherwise the receiver drops the data, so it needs no credit.
bool request_to_send(Peer& peer, Request& send) {
  constexpr Count longest_brought_along = 8 * 1024;
  send.witness = 0;
  send.bulk = nullptr;
  const Count room = std::min(longest_brought_along, peer.largest_single_frame) - Count{sizeof(Announcement)};
  if (send.total <= room) return announce(peer, send, FrameKind::request_with_data, send.buffer);
  if (send.buffer.is_on_device()) return request_to_send_from_device(peer, send);
  if (peer.channel.bulk_btl != 0 && may_go_in_bulk(peer, send))
    return announce_in_bulk(peer, send, FrameKind::request_with_key, BulkKey{});
  const Offer offer = peer.worker.single_copy.offer(peer, send);
  if (!offer) return announce(peer, send, FrameKind::request_to_send);
  if (!announce(peer, send, FrameKind::request_with_offer, Buffer::of_bytes(&offer, sizeof offer)))
    return false;
  peer.worker.single_copy.note_offer_sent();
  return true;
}

bool send_envelope(Peer& peer, Request& send) {
  const bool may_be_eager =
      send.total <= static_cast<Count>(peer.channel.limits.eager_limit) && !send.synchronous;
  const bool eager = send.eager || (may_be_eager && credit_for(send.total) <= peer.credit);
  // Programs count on short sends not waiting for their receives.
  if (!eager && may_be_eager && ask_for_credit(peer, send.total)) return false;
  const bool sent = !eager                                    ? request_to_send(peer, send)
                    : send.total <= peer.largest_single_frame ? send_single_frame(peer, send)
                                                              : announce(peer, send, FrameKind::eager_head);
  if (!sent) return false;
  if (eager) peer.credit -= credit_for(send.total);
  tell_monitor(&Monitor::sent, peer, send.envelope, send.total);
  send.eager = eager;
  send.stage = eager ? Stage::sending : Stage::announced;
  count_frame(peer);
  return true;
}

bool flush_backlog(Peer& peer) {
  while (!peer.backlog.empty()) {
    Request& send = peer.backlog.front();
    if (send.stage == Stage::queued && !send_envelope(peer, send)) return false;
    if (send.stage == Stage::sending && !send_fragments(peer, send)) return false;
    peer.backlog.pop_front();
    if (send.stage == Stage::sending) send.finish();
  }
  return true;
}

// Where long messages go both ways, sending and receiving take turns. Each side then writes to the shared
// memory that it has just read, and little of it is in use at a time.
bool flush_streams(Peer& peer) {
  constexpr Count turn = 64 * 1024;
  while (!peer.streams.empty()) {
    Request& send = peer.streams.front();
    if (!send_fragments(peer, send, peer.cleared_bytes > 0 ? turn : INT64_MAX)) return false;
    peer.streams.pop_front();
    send.withdraw_offer();
    send.finish();
  }
  return true;
}

bool flush_controls(Peer& peer) {
  for (; !peer.controls.empty() && peer.reserve(0) != nullptr; peer.controls.pop_front(), count_frame(peer))
    peer.commit(peer.controls.front().kind, peer.controls.front().header, 0);
  return peer.controls.empty();
}

// Controls go first: a cancel must not be overtaken by a later request to send with the same id.
bool flush_peer(Peer& peer) {
  if (peer.in_direct_frame != nullptr && !send_direct_fragment(peer, *peer.in_direct_frame)) return false;
  // The controls are tested again at the end, since a stream whose device fails adds one.
  return (peer.controls.empty() || flush_controls(peer)) && flush_backlog(peer) && flush_streams(peer) &&
         peer.controls.empty();
}

// Whether the peer could wait for ever if this control frame never went.
bool is_answer(FrameKind kind) {
  return kind != FrameKind::credit && kind != FrameKind::stopped && kind != FrameKind::receipt;
}

}  // namespace

void Outgoing::mark_busy(Peer& peer) {
  if (peer.is_busy) return;
  busy_peers_.push_back(&peer);
  peer.is_busy = true;
}

void Outgoing::stop(Peer& peer) {
  peer.controls.clear();
  peer.in_direct_frame = nullptr;
  const auto fail_send = [](Request* send) { send->finish_with_error(MPIX_ERR_PROC_FAILED); };
  for (IntrusiveList<Request>* sends : {&peer.backlog, &peer.streams})
    while (!sends->empty()) sends->pop_front_and_dispose(fail_send);
  if (std::exchange(peer.is_busy, false)) std::erase(busy_peers_, &peer);
}

void Outgoing::enqueue(Peer& peer, Request& send) {
  send.stage = Stage::queued;
  peer.backlog.push_back(send);
  if (!flush_peer(peer)) mark_busy(peer);
}

void Outgoing::on_clear_to_send(Peer& peer, const Clearance& clearance) {
  Request& send = Request::with_id(clearance.send);
  TESSERA_ASSERT(send.stage == Stage::announced, "only a request to send is answered by a clear-to-send");
  tell_monitor(&Monitor::cleared, send);
  peer.worker.single_copy.note_answer(send);
  withdraw_from_bulk(peer, send);
  if (clearance.bytes == 0) return send.finish();
  send.total = clearance.bytes;
  send.remote_id = clearance.receive;
  send.stage = Stage::sending;
  peer.streams.push_back(send);
  mark_busy(peer);
}

// The send may have ended already.
void Outgoing::on_overtaken(Peer& peer, const Clearance& clearance) {
  const auto send = std::ranges::find(peer.streams, clearance.receive, &Request::remote_id);
  if (send != peer.streams.end()) {
    peer.streams.erase_and_dispose(send, [](Request* stopped) { stopped->finish(); });
  }
  peer.send_control(FrameKind::stopped, frame_header(clearance));
}

bool Outgoing::owes_answers() const {
  for (const Peer* peer : busy_peers_)
    for (const Peer::ControlFrame& frame : peer->controls)
      if (is_answer(frame.kind) && !peer->is_lost) return true;
  return false;
}

bool Outgoing::flush_busy_peers() {
  const std::uint64_t before = frames_sent;
  const std::size_t now_idle = std::erase_if(busy_peers_, [](Peer* peer) {
    peer->is_busy = !flush_peer(*peer);
    return !peer->is_busy;
  });
  return frames_sent != before || now_idle > 0;
}

}  // namespace tessera
