// Finds a program, and builds its environment.
#pragma once

#include "tools/mpiexec/cli/options.hpp"

namespace tessera::launcher {

struct Executable {
  std::string path;
  Words arguments;
  Words environment;  // Without the variables that differ from rank to rank.
  std::string working_directory;
};

// `parameters` are NAME=VALUE entries that override all other variables.
Executable prepare_executable(const Program& program, const EnvironmentOptions& for_job,
                              const Words& parameters);

struct Identity {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
};

// The variables that tell a rank, and the scripts around it, who it is. `ticket` is the value of
// TESSERA_LAUNCH_VARIABLE after the rank.
Words identity_variables(const Identity& identity, std::string_view ticket);

}  // namespace tessera::launcher
