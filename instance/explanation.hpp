// When --explain prints.
#pragma once

#include "engine/comm/communicator.hpp"

namespace tessera {

// Rank 0 learns what all ranks used, and prints it. Collective even if nobody asked, as only some may have.
void explain_for(Communicator& world);

// For programs that use only sessions: their ranks need never meet, so rank 0 speaks for itself.
void explain_at_exit();

}  // namespace tessera
