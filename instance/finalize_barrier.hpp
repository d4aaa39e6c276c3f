#pragma once

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// The one round of MPI_Finalize. It is a barrier, and carries to rank 0 what --explain and --profile print.
// All ranks take part in the same way, since only some may have been asked for a report.
void finalize_barrier(Communicator& world);

// For --explain with only sessions: ranks may never communicate, so rank 0 prints only its own facts.
void explain_at_exit();

}  // namespace tessera
