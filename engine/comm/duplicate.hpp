#pragma once

#include "engine/messaging/request.hpp"

namespace tessera {

Ref<Communicator> duplicate(Communicator& original, const KeyValues& hints);

// For a file or window: no attribute, hint or topology is copied, so no callback runs.
Ref<Communicator> duplicate_for_library(Communicator& original);

// A hidden duplicate that needs no round, and that is revoked with the original. Each salt gives another.
Ref<Communicator> duplicate_locally(const Communicator& original, std::uint64_t salt);

// The duplicate may be used once the request is complete.
struct PendingDuplicate {
  Ref<Communicator> duplicate;
  Ref<Request> request;
};
PendingDuplicate start_duplicate(Communicator& original, const KeyValues& hints);

}  // namespace tessera
