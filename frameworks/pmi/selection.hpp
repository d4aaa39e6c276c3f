// Finds the component whose launcher started this process.
#pragma once

#include <tessera/pmi.h>

#include "core/mca/framework.hpp"

namespace tessera::runtime {

// Has it join, and fill in `job`. Throws an Error that explains why if none can.
const Component& join(const tessera_services& services, tessera_pmi_job& job);

}  // namespace tessera::runtime
