// A daemon takes on mpiexec's environment, folder and file mask, so that ranks start alike on every host.
#pragma once

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

// Leaves out the variables that describe a host, unless the options name them.
void describe_environment(const Options& options, DaemonSetup& setup);

void adopt_environment(const DaemonSetup& setup);

// Refuses if this is a daemon whose host lacks mpiexec's folder.
void require_folder(const DaemonSetup& setup);

}  // namespace tessera::launcher
