#include "engine/messaging/receive.hpp"

#include <algorithm>
#include <tessera/shm/cache_lines.hpp>

#include "core/mca/parameters.hpp"
#include "core/report/messages.hpp"
#include "engine/messaging/cancel.hpp"
#include "engine/messaging/completion.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/ulfm/agreement.hpp"
#include "engine/ulfm/deaths.hpp"
#include "engine/ulfm/revocation.hpp"
#include "engine/ulfm/sentry.hpp"
#include "engine/ulfm/trouble.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

const Param<Bytes> uncached_receive{
    "mpi_uncached_receive", 4_MiB,
    "Messages of this size or more are stored past the caches, which they would only flush"};

using Payload = std::span<const std::byte>;

void record_match(Request& receive, const Envelope& envelope, Count bytes) {
  receive.outcome.source = envelope.source;
  receive.outcome.tag = envelope.tag;
  receive.outcome.bytes = bytes;
  if (bytes > receive.buffer.bytes()) [[unlikely]] {
    receive.outcome.bytes = receive.buffer.bytes();
    receive.outcome.error = MPI_ERR_TRUNCATE;
    receive.offered_bytes = bytes;
  }
}

void expect_pieces(Request& receive, Count total) {
  receive.stage = Request::Stage::receiving;
  receive.total = total;
  receive.moved = 0;
}

// Where a piece may be put without unpacking, or null.
std::byte* place_in(const Request& receive, Count offset, Count bytes) {
  const bool fits = offset >= 0 && offset + bytes <= receive.outcome.bytes;
  return fits && receive.buffer.is_contiguous() ? receive.buffer.data() + offset : nullptr;
}

void store(const Request& receive, Count offset, Payload piece) {
  if (receive.total < static_cast<Count>(*uncached_receive) || !receive.buffer.is_contiguous())
    return unpack(receive.buffer, offset, piece);
  plugin::copy_past_caches(receive.buffer.data() + offset, piece.data(), piece.size());
}

// Drops what lies beyond the buffer. Returns whether this was the last piece.
bool store_piece(Request& receive, Count offset, Payload piece) {
  const auto size = static_cast<Count>(piece.size());
  const Count fitting = std::min(size, receive.outcome.bytes - offset);
  if (fitting > 0 && piece.data() != place_in(receive, offset, size))
    store(receive, offset, piece.first(fitting));
  receive.moved += size;
  if (receive.moved < receive.total) return false;
  receive.finish();
  return true;
}

void accept_eager(Request& receive, Peer& from, const Envelope& envelope, Count bytes) {
  record_match(receive, envelope, bytes);
  expect_pieces(receive, bytes);
  from.refund(bytes);
}

// Within one process the data needs no channel, so both requests end as soon as they match.
void take_own_data(Request& receive, Request& send) {
  copy(send.buffer, receive.buffer);
  send.finish();
  receive.finish();
}

void accept_offer(Request& receive, Peer& from, const Envelope& envelope, const Announcement& offer) {
  record_match(receive, envelope, offer.bytes);
  if (&from == find_peer(static_cast<Process>(runtime::rank())))
    return take_own_data(receive, Request::with_id(static_cast<RequestId>(offer.send)));
  expect_pieces(receive, receive.outcome.bytes);
  from.send_control(
      FrameKind::acceptance,
      frame_header(Acceptance{receive.total, static_cast<RequestId>(offer.send), receive.id()}));
  if (receive.total == 0) receive.finish();
}

[[gnu::noinline]] void accept_unexpected(Request& receive, Message& message) {
  Peer& from = *message.from;
  if (from.is_buried && (message.is_offer || message.arrived < message.bytes)) [[unlikely]] {
    receive.outcome = {.source = message.envelope.source, .error = MPIX_ERR_PROC_FAILED};
    return receive.finish();
  }
  if (message.is_offer) return accept_offer(receive, from, message.envelope, {message.bytes, message.send});
  accept_eager(receive, from, message.envelope, message.bytes);
  if (store_piece(receive, 0, {message.data(), static_cast<std::size_t>(message.arrived)})) return;
  from.receiving = &receive;
}

Request* take_posted(const Envelope& envelope) {
  Request* receive = posted_receives.find(envelope);
  if (receive != nullptr) posted_receives.remove(*receive);
  return receive;
}

// A handler may drop the message at once, while its data is yet to come.
template <class... Arguments>
[[gnu::noinline]] Ref<Message> keep_unexpected(Arguments&&... arguments) {
  Ref<Message> message = make<Message>(std::forward<Arguments>(arguments)...);
  if (traffic_of(message->envelope.context) != Traffic::one_sided) {
    unexpected_messages.push(*Ref<Message>{message}.release());
    note_unexpected(*message);
    tell_monitor(&Monitor::kept_unexpected, *message);
  } else if (message->envelope.tag == fault::agreement_tag) {
    fault::on_agreement_message(message);
  } else if (on_one_sided_message != nullptr) {
    on_one_sided_message(message);
  }
  return message;
}

void append(Message& message, Payload piece) {
  std::byte* place = message.data() + message.arrived;
  if (piece.data() != place) std::copy(piece.begin(), piece.end(), place);
  message.arrived += static_cast<Count>(piece.size());
}

Announcement announcement_in(Payload payload) {
  Announcement announcement{};
  std::memcpy(&announcement, payload.data(), sizeof announcement);
  return announcement;
}

// The handlers of frames return whether a receive was completed.

bool on_whole(Peer& from, const Envelope& envelope, Payload data) {
  const auto bytes = static_cast<Count>(data.size());
  tell_monitor(&Monitor::arrived, from, bytes);
  Request* receive = take_posted(envelope);
  if (receive == nullptr) {
    append(*keep_unexpected(from, envelope, bytes), data);
    return false;
  }
  record_match(*receive, envelope, bytes);
  unpack(receive->buffer, 0, data.first(receive->outcome.bytes));
  receive->finish();
  from.refund(bytes);
  return true;
}

bool on_head(Peer& from, const Envelope& envelope, const Announcement& head) {
  tell_monitor(&Monitor::arrived, from, head.bytes);
  from.receiving = take_posted(envelope);
  if (from.receiving != nullptr) {
    accept_eager(*from.receiving, from, envelope, head.bytes);
  } else {
    from.filling = keep_unexpected(from, envelope, head.bytes);
  }
  return false;
}

bool on_continuation(Peer& from, const Piece& piece, Payload data) {
  if (from.receiving == nullptr) {
    append(*from.filling, data);
    if (from.filling->arrived == from.filling->bytes) from.filling = nullptr;
    return false;
  }
  if (!store_piece(*from.receiving, piece.offset, data)) return false;
  from.filling = nullptr;
  return true;
}

bool on_offer(Peer& from, const Envelope& envelope, const Announcement& offer) {
  tell_monitor(&Monitor::arrived, from, offer.bytes);
  if (Request* receive = take_posted(envelope)) {
    accept_offer(*receive, from, envelope, offer);
  } else {
    keep_unexpected(from, envelope, offer);
  }
  return false;
}

[[gnu::noinline]] bool on_other_frame(Peer& from, FrameKind kind, tessera_frame_header header,
                                      Payload payload) {
  switch (kind) {
    case FrameKind::head:
      return on_head(from, std::bit_cast<Envelope>(header), announcement_in(payload));
    case FrameKind::continuation:
      return on_continuation(from, std::bit_cast<Piece>(header), payload);
    case FrameKind::offer:
      return on_offer(from, std::bit_cast<Envelope>(header), announcement_in(payload));
    case FrameKind::data: {
      const auto piece = std::bit_cast<Piece>(header);
      return store_piece(Request::with_id(piece.receive), piece.offset, payload);
    }
    case FrameKind::acceptance:
      start_stream(from, std::bit_cast<Acceptance>(header));
      return false;
    case FrameKind::credit:
      from.credit += std::bit_cast<Credit>(header).bytes;
      return false;
    case FrameKind::retraction:
      on_retraction(from, std::bit_cast<Reference>(header));
      return false;
    case FrameKind::retracted:
      Request::with_id(std::bit_cast<Reference>(header).send).finish_cancelled();
      return false;
    case FrameKind::revocation:
      fault::on_revocation(std::bit_cast<Revocation>(header).context);
      return false;
    case FrameKind::exclusion:
      fault::on_exclusion();
    default:
      say_and_end_job("a frame of an unknown kind arrived; do all ranks use the same release of Tessera?");
  }
}

void* place_frame(Process sender, std::uint32_t kind, tessera_frame_header header, std::size_t size) {
  const auto piece = std::bit_cast<Piece>(header);
  const auto bytes = static_cast<Count>(size);
  if (fault::is_dead(sender)) return nullptr;
  if (FrameKind{kind} == FrameKind::data)
    return place_in(Request::with_id(piece.receive), piece.offset, bytes);
  if (FrameKind{kind} != FrameKind::continuation) return nullptr;
  const Peer& from = peer_of(sender);
  if (from.receiving != nullptr) return place_in(*from.receiving, piece.offset, bytes);
  Message& message = *from.filling;
  return message.arrived + bytes <= message.bytes ? message.data() + message.arrived : nullptr;
}

[[gnu::flatten]] int deliver_frame(Process sender, std::uint32_t kind, tessera_frame_header header,
                                   const void* payload, std::size_t bytes) {
  try {
    if (FrameKind{kind} != FrameKind::whole && fault::any_deaths && fault::is_dead(sender)) return 1;
    Peer& from = peer_of(sender);
    const Payload data{static_cast<const std::byte*>(payload), bytes};
    const bool completed = FrameKind{kind} == FrameKind::whole
                               ? on_whole(from, std::bit_cast<Envelope>(header), data)
                               : on_other_frame(from, FrameKind{kind}, header, data);
    // With no receive left, the next message is better left where it is than copied aside.
    return !(completed && posted_receives.empty());
  } catch (const std::bad_alloc&) {
    say_and_end_job("no memory is left for a message that arrived early; lower mpi_unexpected_limit");
  } catch (const std::exception& error) {
    say_and_end_job(error.what());
  }
}

// What a process has sent before its death can still be received. Sets the error.
[[gnu::noinline]] bool is_hopeless(Request& receive, const Selector& from, const Message* early) {
  const int trouble = fault::trouble_with(from.communicator, from.rank, from.traffic, from.tag);
  if (early == nullptr || trouble == MPIX_ERR_REVOKED) receive.outcome.error = trouble;
  return receive.outcome.error != MPI_SUCCESS;
}

}  // namespace

constinit const tessera_btl_host frame_receiver{sizeof frame_receiver, deliver_frame, place_frame,
                                                fault::on_peer_lost};

Ref<Message> claim(Message& message) {
  unexpected_messages.remove(message);
  note_claimed(message);
  return Ref<Message>::adopt(&message);
}

void start_receive(Request& request, const Selector& from) {
  request.envelope = from.pattern();
  Message* early = unexpected_messages.find(request.envelope);
  request.begin();
  if (from.communicator.is_troubled && is_hopeless(request, from, early)) [[unlikely]] {
    request.finish();
  } else if (early != nullptr) {
    accept_unexpected(request, *claim(*early));
  } else if (from.rank == MPI_PROC_NULL) [[unlikely]] {
    request.outcome = from_null_process;
    request.finish();
  } else {
    request.stage = Request::Stage::posted;
    posted_receives.push(request);
  }
}

[[gnu::flatten]] Ref<Request> start_receive(const Buffer& buffer, const Selector& from) {
  Ref<Request> request = make<Request>(from.communicator);
  request->use_buffer(buffer);
  start_receive(*request, from);
  return request;
}

void receive(const Buffer& buffer, const Selector& from, MPI_Status* status) {
  complete(*start_receive(buffer, from), status);
}

Ref<Request> start_receive(const Buffer& buffer, Message& message) {
  Ref<Request> request = make<Request>(message.communicator);
  if (message.is_predefined()) {
    request->outcome = from_null_process;
    return request;
  }
  request->use_buffer(buffer);
  request->envelope = message.envelope;
  request->begin();
  accept_unexpected(*request, message);
  return request;
}

}  // namespace tessera
