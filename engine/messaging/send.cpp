#include "engine/messaging/send.hpp"

#include "engine/messaging/progress.hpp"

namespace tessera {

void start_send(Request& request, const Address& to, SendMode mode) {
  const int error =
      to.communicator.has_failure ? transfer_error(to.communicator, to.rank, to.traffic) : MPI_SUCCESS;
  if (to.rank == MPI_PROC_NULL || error != MPI_SUCCESS) {
    request.begin();
    return request.finish_with_error(error);
  }
  Peer& peer = to.peer();
  // An eager message cannot fail once its envelope has gone, so only a rendezvous reads from a device.
  if (request.buffer.is_on_device() &&
      request.buffer.bytes() <= static_cast<Count>(peer.channel.limits.eager_limit)) [[unlikely]]
    request.copy_buffer();
  request.envelope = to.envelope();
  request.destination = to.rank;
  request.peer = &peer;
  request.synchronous = mode == SendMode::synchronous;
  request.eager = mode == SendMode::eager;
  request.total = request.buffer.bytes();
  request.moved = 0;
  request.remote_id = 0;
  // A process that only sends would otherwise never see the credit that has come back.
  if (peer.credit < credit_for(std::min(request.total, static_cast<Count>(peer.channel.limits.eager_limit))))
    peer.worker.move_frames();
  request.begin();
  peer.worker.outgoing.enqueue(peer, request);
}

Ref<Request> start_send(const Buffer& buffer, const Address& to, SendMode mode) {
  Ref<Request> request = make_request(to.communicator);
  request->use_buffer(buffer);
  start_send(*request, to, mode);
  return request;
}

Ref<Request> start_send_of_copy(const Buffer& buffer, const Address& to, SendMode mode) {
  Ref<Request> request = make_request(to.communicator);
  request->use_buffer(buffer);
  request->copy_buffer();
  start_send(*request, to, mode);
  return request;
}

void send_and_wait(const Buffer& buffer, const Address& to, SendMode mode) {
  complete(*start_send(buffer, to, mode));
}

}  // namespace tessera
