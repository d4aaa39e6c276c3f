#include "engine/p2p/persistent.hpp"

#include "engine/p2p/buffered.hpp"

namespace tessera {
namespace {

// Starts the same transfer each time. Its request keeps the buffer and the communicator.
template <class Start>
class Repeated : public Activity {
 public:
  Repeated(Start start, Reach reach) : start_{std::move(start)}, reach_{reach} {}

  bool is_persistent() const override { return true; }
  bool is_confined() const override { return reach_ == Reach::confined; }
  void start(Request& request) override { start_(request); }

 private:
  Start start_;
  Reach reach_;
};

template <class Start>
Ref<Request> prepare(const Buffer& buffer, Communicator& communicator, Reach reach, Start start) {
  Ref<Request> request =
      make_persistent(communicator, std::make_unique<Repeated<Start>>(std::move(start), reach));
  request->use_buffer(buffer);
  return request;
}

}  // namespace

Ref<Request> prepare_send(const Buffer& buffer, const Address& to, SendMode mode) {
  // A start may replace such a buffer by a copy.
  if (buffer.is_on_device())
    return prepare(buffer, to.communicator, Reach::confined,
                   [buffer, type = Ref{*buffer.type}, to, mode](Request& request) {
                     request.use_buffer(buffer);
                     start_send(request, to, mode);
                   });
  return prepare(buffer, to.communicator, Reach::confined, [to, mode](Request& request) {
    if (mode != SendMode::standard || !send_at_once(request.buffer, to)) return start_send(request, to, mode);
    request.begin();
    request.finish();
  });
}

Ref<Request> prepare_buffered_send(const Buffer& buffer, const Address& to) {
  return prepare(buffer, to.communicator, Reach::all, [to](Request& request) {
    send_buffered(request.buffer, to);
    request.begin();
    request.finish();
  });
}

Ref<Request> prepare_receive(const Buffer& buffer, const Selector& from) {
  return prepare(buffer, from.communicator, Reach::confined,
                 [from](Request& request) { start_receive(request, from); });
}

}  // namespace tessera
