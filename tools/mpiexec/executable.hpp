// Finds a program, and makes up its environment.
#pragma once

#include "tools/mpiexec/options.hpp"
#include "tools/mpiexec/plan.hpp"

namespace tessera::launcher {

// `parameters` are NAME=VALUE entries that beat all others.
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

// These would lead a rank to the launcher that started mpiexec.
Words variables_of_other_launchers();

// A pattern that ends in '*' is a prefix.
bool matches_any(std::string_view name, const Words& patterns);
std::string_view name_in(std::string_view entry);  // Of NAME=VALUE.

}  // namespace tessera::launcher
