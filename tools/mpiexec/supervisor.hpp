// Runs a job on this host from its first rank's start until nothing of it is left.
#pragma once

#include <vector>

#include "core/descriptor.hpp"
#include "tools/mpiexec/plan.hpp"
#include "tools/mpiexec/signals.hpp"
#include "tools/mpiexec/spawn.hpp"

namespace tessera::launcher {

// `inputs` are by rank. Returns the job's exit status.
int supervise(const Plan& plan, const Signals& signals, const Inheritance& inheritance,
              std::vector<Descriptor> inputs);

}  // namespace tessera::launcher
