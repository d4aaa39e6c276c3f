// Processes that are gone, and what that means for this one.
#pragma once

#include "engine/group/group.hpp"

namespace tessera {

// As `lost` in btl.h.
void on_peer_lost(Process peer, const char* reason) noexcept;

// For long waits: ends the job if its launcher is gone, or a process that it is connected to has died.
void end_if_abandoned();

// Whether a process of another job, which no launcher's search for deadlocks sees, might end a wait.
bool strangers_may_help();

}  // namespace tessera
