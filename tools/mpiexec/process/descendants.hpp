// What /proc tells about processes, and how to kill those that a job leaves behind.
#pragma once

#include <sys/types.h>

namespace tessera::launcher {

// False if the process is stopped or traced, since a person may then still change what it does. Also false if
// that is unknown.
bool runs_unattended(pid_t pid);

bool has_ended(pid_t pid);

// Kills and reaps every descendant of this process, which must be a subreaper. Children in its own process
// group are no part of a job: it inherited them from a shell that ran "exec mpiexec".
void kill_descendants();

}  // namespace tessera::launcher
