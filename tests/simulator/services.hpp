#pragma once

#include <tessera/data.h>
#include <tessera/services.h>

namespace tessera::simulator {

// The services of the current Job's running rank. Datatypes and operators are the engine's own.
const tessera_services& simulated_services();
tessera_data_services& simulated_data_services();  // A test may wrap them.

}  // namespace tessera::simulator
