#pragma once

#include "engine/request/request.hpp"

namespace tessera {

Ref<Communicator> duplicate(Communicator& original, const KeyValues& hints);

// The duplicate may be used once the request is complete.
struct PendingDuplicate {
  Ref<Communicator> duplicate;
  Ref<Request> request;
};
PendingDuplicate start_duplicate(Communicator& original, const KeyValues& hints);

}  // namespace tessera
