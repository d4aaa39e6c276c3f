#pragma once

#include <tessera/data.h>

namespace tessera {

// What plugins may do with datatypes and operators.
const tessera_data_services& data_services();

}  // namespace tessera
