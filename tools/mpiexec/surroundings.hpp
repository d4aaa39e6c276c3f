// A daemon takes on mpiexec's environment, folder and file mask, so that ranks start alike on every host.
#pragma once

#include "tools/mpiexec/protocol.hpp"

namespace tessera::launcher {

// Patterns for the names of variables that describe a host or a login.
Words variables_of_a_host();

// Leaves out those variables, unless the options name them.
void describe_surroundings(const Options& options, Welcome& welcome);

void adopt_surroundings(const Welcome& welcome);

// Refuses if this is a daemon whose host lacks mpiexec's folder.
void require_folder(const Welcome& welcome);

}  // namespace tessera::launcher
