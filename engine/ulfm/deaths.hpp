// Which processes have died, where the job goes on without them. A process counts as dead only if it is.
#pragma once

#include <span>

#include "engine/objects/group/group.hpp"

namespace tessera::fault {

inline constinit bool any_deaths = false;

// In the order of their discovery.
std::span<const Process> dead_processes();
bool is_dead(Process process);

// Records a death, and fails all that waits for that process. Never from within a btl's progress.
void declare_dead(Process process);

// For a process that another one counts as dead. It may be alive, behind a broken connection, so it is told
// to die. This process then learns of its death like any other, and meanwhile believes nothing that it says.
void exclude(Process process);
bool is_excluded(Process process);  // Or dead.
[[noreturn]] void on_exclusion();

}  // namespace tessera::fault
