#include "engine/messaging/receive.hpp"

#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <tessera/shm/cache_lines.hpp>

#include "core/mca/parameters.hpp"
#include "engine/messaging/bulk_transfer.hpp"
#include "engine/messaging/cancel.hpp"
#include "engine/messaging/credit.hpp"
#include "engine/messaging/devices/device_offer.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/progress.hpp"
#include "runtime/job.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

const Param<Bytes> uncached_receive{
    "mpi_uncached_receive", 0,
    "Messages of this size or more are stored past the caches, which they would only flush. 0 stands for a "
    "rank's share of the largest cache, and at least 4 MiB; on Intel's CPUs for 4 MiB"};

// How much of a message the largest cache can usefully take.
Count share_of_cache() {
#ifdef __x86_64__
  // Intel's largest cache takes stores no faster than memory does.
  if (unsigned vendor = 0; __get_cpuid_max(0, &vendor) != 0 && vendor == signature_INTEL_ebx) return 0;
#endif
  return ::sysconf(_SC_LEVEL3_CACHE_SIZE) / std::ssize(runtime::host_ranks());
}

bool is_stored_past_caches(Count bytes) {
  if (*uncached_receive != 0) return bytes >= static_cast<Count>(*uncached_receive);
  if (bytes < static_cast<Count>(4_MiB)) return false;
  static const Count share = share_of_cache();
  return bytes >= share;
}

using Payload = std::span<const std::byte>;

void record_match(Request& receive, const Envelope& envelope, Count bytes) {
  receive.outcome.source = envelope.source;
  receive.outcome.tag = envelope.tag;
  receive.outcome.bytes = bytes;
  if (bytes > receive.buffer.bytes()) [[unlikely]] {
    receive.outcome.bytes = receive.buffer.bytes();
    receive.outcome.error = MPI_ERR_TRUNCATE;
    receive.sent_bytes = bytes;
  }
}

void expect_fragments(Request& receive, Count total) {
  receive.stage = Request::Stage::receiving;
  receive.total = total;
  receive.moved = 0;
  receive.offer_number = 0;
  receive.bulk = nullptr;
}

// Where a fragment may be put without unpacking, or null.
std::byte* place_in(const Request& receive, Count offset, Count bytes) {
  const bool fits = offset >= 0 && offset + bytes <= receive.outcome.bytes;
  return fits && receive.buffer.is_contiguous() ? receive.buffer.data() + offset : nullptr;
}

[[gnu::noinline]] void store_scattered(Request& receive, Count offset, Payload fragment) {
  if (!receive.buffer.is_on_device()) return unpack_scattered(receive.buffer, offset, fragment);
  receive.communicator->worker().device_transfers.store(receive, offset, fragment);
}

// For a message that has come in one frame.
void store_whole(Request& receive, Payload data) {
  if (!receive.buffer.is_contiguous()) [[unlikely]]
    return store_scattered(receive, 0, data.first(receive.outcome.bytes));
  plugin::copy_bytes(receive.buffer.data(), data.data(), static_cast<std::size_t>(receive.outcome.bytes));
}

void store(Request& receive, Count offset, Payload fragment) {
  if (!receive.buffer.is_contiguous()) return store_scattered(receive, offset, fragment);
  if (!is_stored_past_caches(receive.total)) return unpack(receive.buffer, offset, fragment);
  plugin::copy_past_caches(receive.buffer.data() + offset, fragment.data(), fragment.size());
}

// Drops what lies beyond the buffer.
void store_fitting(Request& receive, Count offset, Payload fragment) {
  const auto size = static_cast<Count>(fragment.size());
  const Count fitting = std::min(size, receive.outcome.bytes - offset);
  if (fitting > 0 && fragment.data() != place_in(receive, offset, size))
    store(receive, offset, fragment.first(fitting));
}

// Returns whether this was the last fragment.
bool store_fragment(Request& receive, Count offset, Payload fragment) {
  store_fitting(receive, offset, fragment);
  receive.moved += std::ssize(fragment);
  if (receive.moved < receive.total) return false;
  receive.finish();
  return true;
}

bool is_overtaken(const Peer& from, const Fragment& fragment) {
  return std::ranges::find(from.overtaken, fragment.receive) != from.overtaken.end();
}

bool on_data(Peer& from, const Fragment& fragment, Payload data) {
  from.sends_late = false;
  from.cleared_bytes = std::max<Count>(from.cleared_bytes - std::ssize(data), 0);
  if (is_overtaken(from, fragment)) return false;
  Request& receive = Request::with_id(fragment.receive);
  if (receive.offer_number == 0) return store_fragment(receive, fragment.offset, data);
  from.worker.single_copy.store_fragment(receive, std::ssize(data),
                                         [&] { store_fitting(receive, fragment.offset, data); });
  receive.moved += std::ssize(data);
  if (receive.moved < receive.total) return false;
  if (receive.has_overtaken) {
    SingleCopy::finish_overtaking(receive, from);
  } else {
    receive.finish();
  }
  return true;
}

void accept_eager(Request& receive, Peer& from, const Envelope& envelope, Count bytes) {
  record_match(receive, envelope, bytes);
  expect_fragments(receive, bytes);
  from.refund(bytes);
}

// Within one process the data needs no channel, so both requests end as soon as they match.
void take_own_data(Request& receive, Request& send) {
  try {
    copy(send.buffer, receive.buffer);
  } catch (const Error&) {
    note_device_error(send);
    note_device_error(receive);
  }
  send.finish();
  receive.finish();
}

void accept_rendezvous(Request& receive, Peer& from, const Envelope& envelope, const Announcement& announced,
                       const Offer& offer) {
  record_match(receive, envelope, announced.bytes);
  if (from.process == from.worker.self()) return take_own_data(receive, Request::with_id(announced.send));
  expect_fragments(receive, receive.outcome.bytes);
  if (receive.total == 0 || (offer && from.worker.single_copy.take(receive, from, offer)))
    return finish_rendezvous(receive, from, announced.send);
  clear_to_send(receive, from, announced.send);
  from.worker.single_copy.watch(receive, from, offer);
}

void accept_rendezvous(Request& receive, Peer& from, const Envelope& envelope, const Announcement& announced,
                       const BulkKey& key) {
  record_match(receive, envelope, announced.bytes);
  expect_fragments(receive, receive.outcome.bytes);
  if (take_in_bulk(receive, from, announced, key, nullptr)) return;
  if (receive.total == 0) return finish_rendezvous(receive, from, announced.send);
  clear_to_send(receive, from, announced.send);
}

void accept_rendezvous(Request& receive, Peer& from, const Envelope& envelope, const Announcement& announced,
                       const DeviceOffer& offer) {
  record_match(receive, envelope, announced.bytes);
  expect_fragments(receive, receive.outcome.bytes);
  const bool is_in_bulk = announced.bulk_btl != 0;
  if (is_in_bulk && take_in_bulk(receive, from, announced, offer.key, &offer)) return;
  if (receive.total == 0 || (!is_in_bulk && take_by_mapping(receive, from, offer)))
    return finish_rendezvous(receive, from, announced.send);
  clear_to_send(receive, from, announced.send);
}

[[gnu::noinline]] void accept_unexpected(Request& receive, Message& message) {
  Peer& from = *message.from;
  tell_monitor(&Monitor::matched_late, message, receive);
  if (from.has_failed && (message.is_rendezvous || message.arrived < message.bytes)) [[unlikely]] {
    receive.outcome = {.source = message.envelope.source, .error = MPIX_ERR_PROC_FAILED};
    return receive.finish();
  }
  if (message.is_rendezvous) {
    if (message.has_device_offer())
      return accept_rendezvous(receive, from, message.envelope, message.announcement(),
                               message.device_offer());
    if (message.bulk_btl != 0)
      return accept_rendezvous(receive, from, message.envelope, message.announcement(), message.bulk_key());
    return accept_rendezvous(receive, from, message.envelope, message.announcement(), message.offer());
  }
  accept_eager(receive, from, message.envelope, message.bytes);
  if (store_fragment(receive, 0, {message.data(), static_cast<std::size_t>(message.arrived)})) return;
  from.receiving = &receive;
}

// For each message that arrives: takes its receive out of the queue, if one is posted.
Request* take_posted(Worker& worker, Peer& from, const Envelope& envelope, Count bytes) {
  Request* receive = worker.posted.find(envelope);
  if (receive != nullptr) worker.posted.remove(*receive);
  tell_monitor(&Monitor::arrived, from, envelope, bytes, receive);
  return receive;
}

// A handler may drop the message at once, while its data is yet to come.
template <class... Contents>
[[gnu::noinline]] Ref<Message> keep_unexpected(Peer& from, const Envelope& envelope,
                                               const Contents&... contents) {
  Worker& worker = from.worker;
  Ref<Message> message = *worker.messages.create(from, envelope, contents...);
  const Traffic traffic = traffic_of(envelope.context);
  if (traffic < Traffic::one_sided) {
    worker.unexpected.add(message);
    tell_monitor(&Monitor::kept_unexpected, *message);
  } else if (traffic == Traffic::note) {
    from.refund(message->bytes);
    from.note = message;
  } else if (TrafficHandler* handler = worker.handler_of(traffic)) {
    handler->on_message(message);
  }
  return message;
}

void append(Message& message, Payload fragment) {
  TESSERA_ASSERT(message.arrived + std::ssize(fragment) <= message.bytes,
                 "fragments fit the announced length");
  std::byte* place = message.data() + message.arrived;
  if (fragment.data() != place) std::copy(fragment.begin(), fragment.end(), place);
  message.arrived += static_cast<Count>(fragment.size());
}

template <class Plain>
Plain first_in(Payload payload) {
  Plain plain{};
  std::memcpy(&plain, payload.data(), sizeof plain);
  return plain;
}

// The handlers of frames return whether a transfer was completed.

bool on_eager(Worker& worker, Peer& from, const Envelope& envelope, Payload data) {
  const auto bytes = static_cast<Count>(data.size());
  Request* receive = take_posted(worker, from, envelope, bytes);
  if (receive == nullptr) {
    append(*keep_unexpected(from, envelope, bytes), data);
    return false;
  }
  record_match(*receive, envelope, bytes);
  store_whole(*receive, data);
  receive->finish();
  from.refund(bytes);
  return true;
}

bool on_eager_head(Peer& from, const Envelope& envelope, const Announcement& head) {
  from.receiving = take_posted(from.worker, from, envelope, head.bytes);
  if (from.receiving != nullptr) {
    accept_eager(*from.receiving, from, envelope, head.bytes);
  } else {
    from.filling = keep_unexpected(from, envelope, head.bytes);
  }
  return false;
}

bool on_eager_fragment(Peer& from, const Fragment& fragment, Payload data) {
  if (from.receiving == nullptr) {
    append(*from.filling, data);
    if (from.filling->arrived == from.filling->bytes) from.filling = nullptr;
    return false;
  }
  if (!store_fragment(*from.receiving, fragment.offset, data)) return false;
  from.filling = nullptr;
  return true;
}

bool on_request_to_send(Peer& from, FrameKind kind, const Envelope& envelope, Payload payload) {
  const auto announced = first_in<Announcement>(payload);
  const Payload rest = payload.subspan(sizeof announced);
  const Offer offer = kind == FrameKind::request_with_offer ? first_in<Offer>(rest) : Offer{};
  Request* receive = take_posted(from.worker, from, envelope, announced.bytes);
  if (receive == nullptr) {
    keep_unexpected(from, envelope, announced, offer);
    return false;
  }
  if (kind != FrameKind::request_with_data) {
    accept_rendezvous(*receive, from, envelope, announced, offer);
    return false;
  }
  record_match(*receive, envelope, announced.bytes);
  store_whole(*receive, rest);
  finish_rendezvous(*receive, from, announced.send);
  return true;
}

// `Way` is a BulkKey or a DeviceOffer.
template <class Way>
bool on_request_with(Peer& from, const Envelope& envelope, Payload payload) {
  const auto announced = first_in<Announcement>(payload);
  const auto way = first_in<Way>(payload.subspan(sizeof announced));
  if (Request* receive = take_posted(from.worker, from, envelope, announced.bytes)) {
    accept_rendezvous(*receive, from, envelope, announced, way);
  } else {
    keep_unexpected(from, envelope, announced, way);
  }
  return false;
}

bool on_send_failed(Peer& from, const Clearance& clearance) {
  Request& receive = Request::with_id(clearance.receive);
  from.cleared_bytes = 0;
  from.worker.device_transfers.forget(receive);
  accelerator::note_failure(
      fmt::format("rank {} could not read the message from the memory of its device; its own error says why",
                  receive.outcome.source));
  receive.finish_with_error(MPI_ERR_BUFFER);
  return true;
}

[[gnu::noinline]] bool on_other_frame(Peer& from, FrameKind kind, tessera_frame_header header,
                                      Payload payload) {
  switch (kind) {
    case FrameKind::eager_head:
      return on_eager_head(from, std::bit_cast<Envelope>(header), first_in<Announcement>(payload));
    case FrameKind::eager_fragment:
      return on_eager_fragment(from, std::bit_cast<Fragment>(header), payload);
    case FrameKind::request_to_send:
    case FrameKind::request_with_data:
    case FrameKind::request_with_offer:
      return on_request_to_send(from, kind, std::bit_cast<Envelope>(header), payload);
    case FrameKind::request_with_key:
      return on_request_with<BulkKey>(from, std::bit_cast<Envelope>(header), payload);
    case FrameKind::request_from_device:
      return on_request_with<DeviceOffer>(from, std::bit_cast<Envelope>(header), payload);
    case FrameKind::send_failed:
      return on_send_failed(from, std::bit_cast<Clearance>(header));
    case FrameKind::data:
      return on_data(from, std::bit_cast<Fragment>(header), payload);
    case FrameKind::clear_to_send: {
      const auto clearance = std::bit_cast<Clearance>(header);
      from.worker.outgoing.on_clear_to_send(from, clearance);
      return clearance.bytes == 0;
    }
    case FrameKind::overtaken:
      from.worker.outgoing.on_overtaken(from, std::bit_cast<Clearance>(header));
      return false;
    case FrameKind::stopped:
      from.overtaken.erase(std::ranges::find(from.overtaken, std::bit_cast<Clearance>(header).receive));
      return false;
    case FrameKind::credit:
      on_credit(from, std::bit_cast<Credit>(header));
      return false;
    case FrameKind::cancel:
      on_cancel(from, std::bit_cast<Cancellation>(header));
      return false;
    case FrameKind::cancelled:
      on_cancelled(from, std::bit_cast<Cancellation>(header));
      return false;
    case FrameKind::revocation:
      from.worker.revocations.on_frame(from.process, std::bit_cast<Revocation>(header));
      return false;
    case FrameKind::receipt:
      tell_monitor(&Monitor::got_receipt, std::bit_cast<Receipt>(header).number);
      return false;
    case FrameKind::exclusion:
      die_of_exclusion();
    default:
      say_and_end_job(fmt::format(
          "btl {} delivered a frame of the unknown kind {}; do all ranks use the same release of Tessera?",
          from.channel.name, static_cast<std::uint32_t>(kind)));
  }
}

// What a process has sent before its death can still be received.
[[gnu::noinline]] bool fails_at_once(Request& receive, const Selector& from, const Message* early) {
  const int error = transfer_error(from.communicator, from.rank, from.traffic);
  if (error == MPI_SUCCESS || (early != nullptr && error != MPIX_ERR_REVOKED)) return false;
  receive.finish_with_error(error);
  return true;
}

void match_or_post(Request& request, const Selector& from, Message* early) {
  Worker& worker = from.communicator.worker();
  request.envelope = from.pattern();
  request.begin();
  if (from.communicator.has_failure && fails_at_once(request, from, early)) [[unlikely]]
    return;
  if (early != nullptr) {
    accept_unexpected(request, *worker.unexpected.take(*early));
  } else if (from.rank == MPI_PROC_NULL) [[unlikely]] {
    request.outcome = from_null_process;
    request.finish();
  } else {
    request.stage = Request::Stage::posted;
    worker.posted.push(request);
  }
}

}  // namespace

void* place_frame(const tessera_btl_host* host, Process sender, std::uint32_t kind,
                  tessera_frame_header header, std::size_t size) {
  Worker& worker = *static_cast<Worker*>(host->runtime);
  const auto fragment = std::bit_cast<Fragment>(header);
  const auto bytes = static_cast<Count>(size);
  if (worker.failures.is_dead(sender)) return nullptr;
  // A neighbour's frames may be overtaken while they come in.
  if (FrameKind{kind} == FrameKind::data && !worker.peer_of(sender).is_neighbour)
    return place_in(Request::with_id(fragment.receive), fragment.offset, bytes);
  if (FrameKind{kind} != FrameKind::eager_fragment) return nullptr;
  const Peer& from = worker.peer_of(sender);
  if (from.receiving != nullptr) return place_in(*from.receiving, fragment.offset, bytes);
  Message& message = *from.filling;
  return message.arrived + bytes <= message.bytes ? message.data() + message.arrived : nullptr;
}

[[gnu::flatten]] int deliver_frame(const tessera_btl_host* host, Process sender, std::uint32_t kind,
                                   tessera_frame_header header, const void* payload, std::size_t bytes) {
  try {
    Worker& worker = *static_cast<Worker*>(host->runtime);
    if (FrameKind{kind} != FrameKind::eager && worker.failures.is_dead(sender)) return 1;
    Peer& from = worker.peer_of(sender);
    const Payload data{static_cast<const std::byte*>(payload), bytes};
    const bool completed = FrameKind{kind} == FrameKind::eager
                               ? on_eager(worker, from, std::bit_cast<Envelope>(header), data)
                               : on_other_frame(from, FrameKind{kind}, header, data);
    // With no posted receive left, stop the btl's poll: the next message would only be copied aside.
    return !(completed && worker.posted.empty());
  } catch (const std::bad_alloc&) {
    say_and_end_job("no memory is left for a message that arrived early; lower mpi_unexpected_limit");
  } catch (const std::exception& error) {
    say_and_end_job(fmt::format("cannot take a frame from btl {}: {}", btl::name_of(*host), error.what()));
  }
}

void clear_to_send(Request& receive, Peer& from, RequestId send) {
  from.send_control(FrameKind::clear_to_send, frame_header(Clearance{receive.total, send, receive.id()}));
  if (from.is_neighbour) from.cleared_bytes += receive.total;
}

void finish_rendezvous(Request& receive, Peer& from, RequestId send) {
  from.send_control(FrameKind::clear_to_send, frame_header(Clearance{0, send, receive.id()}));
  receive.finish();
}

void start_receive(Request& request, const Selector& from) {
  match_or_post(request, from, from.find_unexpected());
}

[[gnu::flatten]] Ref<Request> start_receive(const Buffer& buffer, const Selector& from) {
  Message* early = from.find_unexpected();
  Ref<Request> request = make_request(from.communicator);
  request->use_buffer(buffer);
  match_or_post(*request, from, early);
  return request;
}

[[gnu::flatten]] void receive(const Buffer& buffer, const Selector& from, MPI_Status* status) {
  complete(*start_receive(buffer, from), status);
}

Ref<Request> start_receive(const Buffer& buffer, Message& message) {
  if (message.is_predefined()) {
    Ref<Request> request = main_worker().make_request();
    request->outcome = from_null_process;
    return request;
  }
  Ref<Request> request = make_request(*message.communicator);
  request->use_buffer(buffer);
  request->envelope = message.envelope;
  request->begin();
  accept_unexpected(*request, message);
  return request;
}

}  // namespace tessera
