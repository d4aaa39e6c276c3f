// Which processes have died, where the job goes on without them. A process counts as dead only if it is.
#pragma once

#include <span>

#include "engine/group/group.hpp"

namespace tessera::fault {

inline constinit bool any_deaths = false;

// In the order of their discovery.
std::span<const Process> dead_processes();
bool is_dead(Process process);

// Records a death, and fails all that waits for that process. Never from within a btl's progress.
void declare_dead(Process process);

}  // namespace tessera::fault
