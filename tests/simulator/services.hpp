#pragma once

#include <tessera/services.h>

namespace tessera::simulator {

// The services of the current Job's running rank. Datatypes and operators are the engine's own.
const tessera_services& simulated_services();

}  // namespace tessera::simulator
