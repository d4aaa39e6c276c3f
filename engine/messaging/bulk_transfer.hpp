// The data of a rendezvous may go from buffer to buffer, by a btl's `send_bulk` and `receive_bulk`.
#pragma once

#include <memory>

#include "engine/messaging/peer.hpp"

namespace tessera {

// A collective may abandon its messages, and a bulk transfer cannot be made to let go of its buffer.
inline bool may_go_in_bulk(const Peer& peer, const Request& transfer) {
  return peer.channel.bulk_btl != 0 && transfer.buffer.is_contiguous() &&
         transfer.total >= static_cast<Count>(peer.channel.limits.smallest_bulk) &&
         traffic_of(transfer.envelope.context) != Traffic::collective;
}

// Finishes the request when the btl is done.
inline void start_bulk_transfer(decltype(tessera_btl::send_bulk) tessera_btl::*start, const Peer& peer,
                                Request& request, const Clearance& clearance) {
  struct Transfer : tessera_btl_transfer {
    Request& request;
  };
  const auto on_done = [](tessera_btl_transfer* face, int error_class) {
    const std::unique_ptr<Transfer> transfer{static_cast<Transfer*>(face)};
    if (error_class != MPI_SUCCESS) transfer->request.outcome.error = error_class;
    transfer->request.finish();
  };
  // Either end may finish first and use its request again, so the id takes both.
  const std::uint64_t id = std::uint64_t{clearance.send} << 32 | clearance.receive;
  auto* transfer = new Transfer{{.size = sizeof(tessera_btl_transfer),
                                 .id = id,
                                 .ignored_bits = 0,
                                 .start = request.buffer.data(),
                                 .bytes = static_cast<std::size_t>(clearance.bytes),
                                 .memory = nullptr,
                                 .done = on_done},
                                request};
  (peer.channel.table->*start)(peer.channel.instance, peer.channel.endpoint, transfer);
}

}  // namespace tessera
