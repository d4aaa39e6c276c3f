// A collective read or write: an allreduce decides between two-phase and independent I/O, the data moves, and
// a second allreduce shares any error.
#pragma once

#include "engine/io/access/transfer.hpp"

namespace tessera::io {

// Returns the bytes for the status.
Count transfer_together(File& file, Transfer transfer);
// A rank that has no transfer takes part with a failure.
Ref<Request> start_transfer_together(File& file, std::optional<Transfer> transfer,
                                     const std::optional<Error>& failure = {});

// Makes the collective call that the other ranks are in, or will come to, fail too. Does not wait for them.
void fail_on_all_ranks(File& file, const Error& reason);

}  // namespace tessera::io
