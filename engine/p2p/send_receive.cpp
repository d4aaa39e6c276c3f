#include "engine/p2p/send_receive.hpp"

#include "engine/p2p/completion.hpp"

namespace tessera {
namespace {

class BothTransfers : public Activity {
 public:
  BothTransfers(Ref<Request> send, Ref<Request> receive)
      : send_{std::move(send)}, receive_{std::move(receive)} {}

  Step advance(Request& request) override {
    fail_if_interrupted(*receive_);
    if (!send_->is_complete() || !receive_->is_complete()) return Step::waiting;
    request.take_outcome_of(*receive_);
    if (request.outcome.error == MPI_SUCCESS) request.outcome.error = send_->outcome.error;
    return Step::done;
  }

  void cancel(Request&) override { tessera::cancel(*receive_); }

  std::string describe(const Request&) const override {
    return tessera::describe(receive_->is_complete() ? *send_ : *receive_);
  }

 private:
  Ref<Request> send_;
  Ref<Request> receive_;
};

}  // namespace

// The send comes first: the peer gets it sooner, and if it throws, no receive is left pending.
Exchange::Exchange(const Buffer& outgoing, const Address& to, const Buffer& incoming, const Selector& from)
    : send_{send_nonblocking(outgoing, to)}, receive_{start_receive(incoming, from)} {}

Exchange::Exchange(const Buffer& buffer, const Address& to, const Selector& from)
    : send_{send_at_once(buffer, to) ? to.communicator.worker().completed_request()
                                     : start_send_of_copy(buffer, to)},
      receive_{start_receive(buffer, from)} {}

void Exchange::wait(MPI_Status* status) const {
  await(*receive_);
  await(*send_);
  complete(*receive_, status);
  complete(*send_);
}

Ref<Request> Exchange::as_request() && {
  Communicator& communicator = *receive_->communicator;
  return start_activity(communicator, std::make_unique<BothTransfers>(std::move(send_), std::move(receive_)));
}

}  // namespace tessera
