// What mpiexec is on the other hosts: a station that hears its orders on standard input.
#pragma once

#include "tools/mpiexec/signals.hpp"
#include "tools/mpiexec/spawn.hpp"

namespace tessera::launcher {

int serve_as_daemon(const Signals& signals, const Inheritance& inheritance);

}  // namespace tessera::launcher
