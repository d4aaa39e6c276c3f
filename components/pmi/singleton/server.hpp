// The mpiexec that a singleton starts when it first spawns or publishes a name. launch.h has the protocol.
#pragma once

#include <string>

namespace tessera::singleton {

bool has_server();
// Does nothing if there is one. Throws a std::runtime_error that says why it cannot.
void start_server(const std::string& mpiexec, int universe_size);
// Waits until the children have ended, and all their output is written.
void leave_server();

}  // namespace tessera::singleton
