// The target's side of commands.hpp. It runs as part of progress, in whatever MPI call the target is in.
#pragma once

#include "engine/rma/window.hpp"

namespace tessera::rma {

void start_serving(Window& window);
void stop_serving(Window& window);

}  // namespace tessera::rma
