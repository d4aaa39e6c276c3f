#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera {

// The next message that a receive would take, or null if a test finds none. For MPI_PROC_NULL it is the
// object of MPI_MESSAGE_NO_PROC.
Message* probe(const Selector& from, MPI_Status* status, WaitMode mode);

// Also takes the message away from all other receives.
Ref<Message> probe_and_claim(const Selector& from, MPI_Status* status, WaitMode mode);

void define_predefined_messages();

}  // namespace tessera
