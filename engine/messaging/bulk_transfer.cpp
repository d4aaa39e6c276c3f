#include "engine/messaging/bulk_transfer.hpp"

#include <algorithm>
#include <memory>

#include "engine/messaging/devices/device_offer.hpp"
#include "engine/messaging/receive.hpp"

namespace tessera {
namespace {

struct BulkReceive : tessera_btl_transfer {
  Request& request;
  std::optional<DirectReceive> direct;  // If either buffer is on a device.
};

tessera_btl_transfer make_transfer(RequestId send, std::byte* start, Count bytes,
                                   decltype(tessera_btl_transfer::done) done, const BulkKey& key = {}) {
  tessera_btl_transfer transfer{};
  transfer.size = sizeof transfer;
  transfer.id = send;
  transfer.start = start;
  transfer.bytes = static_cast<std::size_t>(bytes);
  transfer.done = done;
  std::ranges::copy(key, transfer.key);
  return transfer;
}

// Only frees the transfer. The send's request finishes when the receiver answers.
void on_offer_ended(tessera_btl_transfer* transfer, int) { delete transfer; }

void on_data_arrived(tessera_btl_transfer* face, int error_class) {
  const std::unique_ptr<BulkReceive> transfer{static_cast<BulkReceive*>(face)};
  Request& receive = transfer->request;
  const auto send = static_cast<RequestId>(transfer->id);
  receive.bulk = nullptr;
  if (transfer->direct && (error_class == MPI_SUCCESS || error_class == MPI_ERR_UNSUPPORTED_OPERATION)) {
    if (!transfer->direct->end(receive, error_class == MPI_SUCCESS))
      return clear_to_send(receive, *receive.peer, send);
    accelerator::explain_once("long messages between hosts straight from or to the device");
  }
  if (error_class != MPI_SUCCESS) return receive.finish_with_error(error_class);
  finish_rendezvous(receive, *receive.peer, send);
}

// The two ends may have chosen different btls for each other.
bool can_answer(const Peer& from, const Announcement& announced) {
  return announced.bulk_btl == from.channel.bulk_btl;
}

}  // namespace

// A collective that abandons a message waits for its bulk transfer to end, and hears of no death meanwhile.
bool may_go_in_bulk(const Peer& to, const Request& send) {
  return send.buffer.is_contiguous() && send.total >= static_cast<Count>(to.channel.limits.smallest_bulk) &&
         !(traffic_of(send.envelope.context) == Traffic::collective && to.worker.failures.are_tolerated());
}

std::optional<BulkKey> offer_in_bulk(const Peer& to, Request& send) {
  auto transfer = std::make_unique<tessera_btl_transfer>(
      make_transfer(send.id(), send.buffer.data(), send.total, on_offer_ended));
  transfer->memory = send.buffer.type->memory();
  if (to.channel.table->send_bulk(to.channel.instance, to.channel.endpoint, transfer.get()) == 0)
    return std::nullopt;
  send.bulk = transfer.release();
  return std::to_array(send.bulk->key);
}

void withdraw_from_bulk(const Peer& to, Request& send) {
  if (send.bulk != nullptr)
    to.channel.table->withdraw_bulk(to.channel.instance, std::exchange(send.bulk, nullptr));
}

bool take_in_bulk(Request& receive, Peer& from, const Announcement& announced, const BulkKey& key,
                  const DeviceOffer* from_device) {
  const Buffer& buffer = receive.buffer;
  const bool fits = can_answer(from, announced) && receive.total == announced.bytes &&
                    (buffer.is_on_device() ? btl_takes(from, buffer) : buffer.is_contiguous());
  const bool needs_proof = from_device != nullptr || buffer.is_on_device();
  const auto direct = fits && needs_proof ? DirectReceive::begin(receive, from, from_device) : std::nullopt;
  if (!fits || (needs_proof && !direct)) {
    decline_bulk(from, announced, key);
    return false;
  }
  auto transfer = std::make_unique<BulkReceive>(BulkReceive{
      make_transfer(announced.send, buffer.data(), receive.total, on_data_arrived, key), receive, direct});
  transfer->memory = buffer.type->memory();
  if (from.channel.table->receive_bulk(from.channel.instance, from.channel.endpoint, transfer.get()) == 0)
    return false;
  receive.peer = &from;
  receive.bulk = transfer.release();
  return true;
}

void decline_bulk(const Peer& from, const Announcement& announced, const BulkKey& key) {
  if (!can_answer(from, announced)) return;
  tessera_btl_transfer nothing = make_transfer(announced.send, nullptr, 0, nullptr, key);
  from.channel.table->receive_bulk(from.channel.instance, from.channel.endpoint, &nothing);
}

}  // namespace tessera
