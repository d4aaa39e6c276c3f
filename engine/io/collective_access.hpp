// A collective read or write: the ranks vote, move the data together or each alone, and vote on how that
// went.
#pragma once

#include "engine/io/transfer.hpp"

namespace tessera::io {

// Returns the bytes for the status.
Count transfer_together(File& file, Transfer transfer);
Ref<Request> start_transfer_together(File& file, Transfer transfer);

// Makes the collective call that the other ranks are in, or will come to, fail too. Does not wait for them.
void abstain(File& file, const Error& reason);

// A request that has ended already.
Ref<Request> ended_request(File& file, Count bytes, const std::optional<Error>& failure);

}  // namespace tessera::io
