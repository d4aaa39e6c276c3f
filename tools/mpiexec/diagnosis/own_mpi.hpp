// Finds the programs that keep an MPI of their own in spite of the drop-in libraries. Such an MPI finds no
// launcher that it knows, and would run a job of N ranks as N jobs of one rank.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "tools/mpiexec/process/executable.hpp"

namespace tessera::launcher {

// Throws a Refusal if the files and the command line show that the program has its own MPI.
void refuse_own_mpi(const Executable& executable);

// Searches /proc, which alone shows what a wrapper script runs.
class OwnMpiSearch {
 public:
  // Looks at a rank's process and its descendants. Completes "rank N ...", if one has an MPI of its own.
  std::optional<std::string> look_below(pid_t process);

 private:
  std::optional<std::string> look_at(pid_t process);

  std::set<std::string> programs_seen_;
};

}  // namespace tessera::launcher
