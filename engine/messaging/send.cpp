#include "engine/messaging/send.hpp"

#include "engine/messaging/completion.hpp"
#include "engine/ulfm/trouble.hpp"

namespace tessera {

void start_send(Request& request, const Address& to, SendMode mode) {
  const int trouble = to.communicator.is_troubled
                          ? fault::trouble_with(to.communicator, to.rank, to.traffic, to.tag)
                          : MPI_SUCCESS;
  if (to.rank == MPI_PROC_NULL || trouble != MPI_SUCCESS) {
    request.begin();
    request.outcome.error = trouble;
    request.finish();
    return;
  }
  Peer& peer = to.peer();
  request.envelope = to.envelope();
  request.destination = to.rank;
  request.peer = &peer;
  request.synchronous = mode == SendMode::synchronous;
  request.eager = mode == SendMode::eager;
  request.total = request.buffer.bytes();
  request.moved = 0;
  request.remote_id = 0;
  // A process that only sends would otherwise never see the credit that has come back.
  if (peer.credit <
      credit_for(std::min(request.total, static_cast<Count>(peer.channel.endpoint->eager_limit))))
    move_frames();
  request.begin();
  enqueue_send(peer, request);
}

Ref<Request> start_send(const Buffer& buffer, const Address& to, SendMode mode) {
  Ref<Request> request = make<Request>(to.communicator);
  request->use_buffer(buffer);
  start_send(*request, to, mode);
  return request;
}

Ref<Request> start_send_of_copy(const Buffer& buffer, const Address& to, SendMode mode) {
  Ref<Request> request = make<Request>(to.communicator);
  request->use_buffer(buffer);
  request->copy_buffer();
  start_send(*request, to, mode);
  return request;
}

void send_and_wait(const Buffer& buffer, const Address& to, SendMode mode) {
  complete(*start_send(buffer, to, mode));
}

}  // namespace tessera
