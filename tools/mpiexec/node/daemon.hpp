// The daemon, which mpiexec runs as on other hosts: a NodeAgent that is linked to its parent by its standard
// streams.
#pragma once

#include "tools/mpiexec/process/signals.hpp"
#include "tools/mpiexec/process/start.hpp"

namespace tessera::launcher {

int serve_as_daemon(const Signals& signals, const Inheritance& inheritance);

}  // namespace tessera::launcher
