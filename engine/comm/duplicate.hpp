#pragma once

#include "engine/messaging/request.hpp"

namespace tessera {

Ref<Communicator> duplicate(Communicator& original, const KeyValues& hints);

// For a file or window: no attribute, hint or topology is copied, so no callback runs.
Ref<Communicator> duplicate_for_library(Communicator& original);

// The duplicate may be used once the request is complete.
struct PendingDuplicate {
  Ref<Communicator> duplicate;
  Ref<Request> request;
};
PendingDuplicate start_duplicate(Communicator& original, const KeyValues& hints);

}  // namespace tessera
