#include "engine/messaging/cancel.hpp"

#include <thread>

#include "engine/messaging/bulk_transfer.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

void cancel_transfer(Request& request) {
  switch (request.stage) {
    case Request::Stage::posted:
      request.communicator->worker().posted.remove(request);
      return request.finish_cancelled();
    case Request::Stage::queued:
      request.peer->backlog.erase(request.peer->backlog.iterator_to(request));
      return request.finish_cancelled();
    case Request::Stage::announced:
      return request.peer->send_control(FrameKind::cancel, frame_header(Cancellation{request.id()}));
    default:
      return;
  }
}

void on_cancel(Peer& from, const Cancellation& cancellation) {
  UnexpectedMessages& unexpected = from.worker.unexpected;
  Message* message = unexpected.find_rendezvous(from, static_cast<RequestId>(cancellation.send));
  if (message == nullptr) return;
  if (message->bulk_btl != 0) decline_bulk(from, message->announcement(), message->bulk_key());
  unexpected.take(*message);
  from.send_control(FrameKind::cancelled, frame_header(cancellation));
}

void on_cancelled(Peer& from, const Cancellation& cancellation) {
  Request& send = Request::with_id(cancellation.send);
  from.worker.single_copy.note_answer(send);
  withdraw_from_bulk(from, send);
  send.finish_cancelled();
}

void abandon_transfer(Request& request) {
  cancel_transfer(request);
  // A bulk transfer cannot be made to let go of its buffer, but it ends with the peer's next call of MPI.
  while (is_in_bulk(request) && !request.peer->is_lost)
    if (!request.peer->worker.move_frames()) std::this_thread::yield();
  if (request.stage == Request::Stage::announced) withdraw_from_bulk(*request.peer, request);
  if (request.stage == Request::Stage::receiving) request.outcome.bytes = 0;
  if (request.stage >= Request::Stage::queued) request.copy_buffer();
}

}  // namespace tessera
