// mpiexec is two processes, so that whichever is killed, the other can end the job.
//
// The front is the one that the user started. It stays in the terminal's foreground, relays signals and typed
// input, and returns the status. Its child, the supervisor, is the ranks' parent and does everything else.
#pragma once

#include "tools/mpiexec/plan.hpp"

namespace tessera::launcher {

// Returns the job's status, in both processes.
int run_job(const Plan& plan);

}  // namespace tessera::launcher
