#include "engine/messaging/cancel.hpp"

#include <map>

#include "core/base/immortal.hpp"
#include "engine/messaging/receive.hpp"

namespace tessera {
namespace {

auto& offers() {
  static Immortal<std::map<std::pair<const Peer*, RequestId>, Message*>> by_send;
  return *by_send;
}

}  // namespace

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
  if (!std::exchange(detail::offers_are_indexed, true))
    for (Message* message = unexpected_messages.oldest(); message != nullptr;
         message = unexpected_messages.after(*message))
      note_unexpected(*message);
  const auto found = offers().find({&from, static_cast<RequestId>(offer.send)});
  if (found == offers().end()) return;
  claim(*found->second);
  from.send_control(FrameKind::retracted, frame_header(offer));
}

void detail::add_offer(Message& offer) { offers()[{offer.from, offer.send}] = &offer; }
void detail::remove_offer(const Message& offer) { offers().erase({offer.from, offer.send}); }

void abandon_transfer(Request& request) {
  cancel_transfer(request);
  if (request.stage == Request::Stage::receiving) request.outcome.bytes = 0;
  if (request.stage >= Request::Stage::queued) request.copy_buffer();
}

}  // namespace tessera
