#include "engine/p2p/persistent.hpp"

#include "engine/p2p/buffered.hpp"

namespace tessera {
namespace {

// Starts the same transfer each time. Its request keeps the buffer and the communicator.
template <class Start>
class Repeated : public Activity {
 public:
  explicit Repeated(Start start) : start_{start} {}

  bool is_persistent() const override { return true; }
  void start(Request& request) override { start_(request); }

 private:
  Start start_;
};

template <class Start>
Ref<Request> prepare(const Buffer& buffer, Communicator& communicator, Start start) {
  Ref<Request> request = make_persistent(communicator, std::make_unique<Repeated<Start>>(start));
  request->use_buffer(buffer);
  return request;
}

}  // namespace

Ref<Request> prepare_send(const Buffer& buffer, const Address& to, SendMode mode) {
  return prepare(buffer, to.communicator, [to, mode](Request& request) { start_send(request, to, mode); });
}

Ref<Request> prepare_buffered_send(const Buffer& buffer, const Address& to) {
  return prepare(buffer, to.communicator, [to](Request& request) {
    send_buffered(request.buffer, to);
    request.begin();
    request.finish();
  });
}

Ref<Request> prepare_receive(const Buffer& buffer, const Selector& from) {
  return prepare(buffer, from.communicator, [from](Request& request) { start_receive(request, from); });
}

}  // namespace tessera
