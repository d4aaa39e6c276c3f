// From options to a job that is ready to start. Whatever can be refused is refused here, before any rank
// runs.
#pragma once

#include <tessera/launch.h>

#include <string>
#include <vector>

#include "core/limits.hpp"
#include "tools/mpiexec/options.hpp"

namespace tessera::launcher {

struct Executable {
  std::string path;
  Words arguments;
  Words environment;  // Without the variables that differ from rank to rank.
  std::string working_directory;
};

struct Plan {
  std::vector<Executable> executables;      // By appnum.
  std::vector<tessera_rank_entry> entries;  // By rank.
  std::vector<Cpus> masks;                  // By rank; an empty one keeps mpiexec's own.
  int universe_size = 0;
  int usable_cpus = 0;
  int cpu_quota = 0;

  OutputOptions output;
  int input_rank = 0;
  int timeout_seconds = 0;
  std::string bindings_report;  // Empty unless asked for.

  int size() const { return static_cast<int>(entries.size()); }
};

Plan make_plan(const Options& options);

}  // namespace tessera::launcher
