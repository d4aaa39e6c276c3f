// A send and a receive in one call.
#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"

namespace tessera {

// The two transfers, both under way.
class Exchange {
 public:
  Exchange(const Buffer& outgoing, const Address& to, const Buffer& incoming, const Selector& from);
  // What arrives replaces what is sent.
  Exchange(const Buffer& buffer, const Address& to, const Selector& from);

  void wait(MPI_Status* status) const;
  Ref<Request> as_request() &&;

 private:
  Ref<Request> send_;
  Ref<Request> receive_;
};

}  // namespace tessera
