// Finds a program, and makes up its environment.
#pragma once

#include "tools/mpiexec/options.hpp"
#include "tools/mpiexec/plan.hpp"

namespace tessera::launcher {

// `parameters` are NAME=VALUE entries that beat all others.
Executable prepare_executable(const Program& program, const EnvironmentOptions& for_job,
                              const Words& parameters);

// The variables that tell a rank, and the scripts around it, who it is. `ticket` is the value of
// TESSERA_LAUNCH_VARIABLE after the rank.
Words identity_variables(int rank, int size, std::string_view ticket);

}  // namespace tessera::launcher
