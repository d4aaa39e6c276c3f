// mpiexec is two processes on each host, so that whichever is killed, the other can end the ranks there.
//
// The front is the one that the user, or ssh, started. It stays in the terminal's foreground, relays signals
// and typed input, and returns the status. Its child, the supervisor or the daemon, is the ranks' parent and
// does everything else.
#pragma once

#include "tools/mpiexec/cli/options.hpp"

namespace tessera::launcher {

// Runs the job, or a daemon. Returns the status, in both processes.
int run_behind_front(const Options& options);

}  // namespace tessera::launcher
