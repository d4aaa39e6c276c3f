#include "engine/p2p/cancel.hpp"

#include "engine/p2p/receive.hpp"

namespace tessera {

void cancel_transfer(Request& request) {
  switch (request.stage) {
    case Request::Stage::posted:
      posted_receives.remove(request);
      return request.finish_cancelled();
    case Request::Stage::queued:
      request.peer->backlog.remove(request);
      return request.finish_cancelled();
    case Request::Stage::offered:
      return request.peer->send_control(FrameKind::retraction, frame_header(Reference{request.id()}));
    default:
      return;
  }
}

void on_retraction(Peer& from, const Reference& offer) {
  for (Message* message = unexpected_messages.oldest(); message != nullptr;
       message = unexpected_messages.after(*message)) {
    if (!message->is_offer || message->from != &from || message->send != offer.send) continue;
    claim(*message);
    return from.send_control(FrameKind::retracted, frame_header(offer));
  }
}

void abandon_transfer(Request& request) {
  cancel_transfer(request);
  if (request.stage == Request::Stage::receiving) request.outcome.bytes = 0;
  if (request.stage >= Request::Stage::queued) request.copy_buffer();
}

}  // namespace tessera
