// Finds the component whose launcher started this process.
#pragma once

#include <tessera/pmi.h>

#include "core/mca/framework.hpp"

namespace tessera::pmi {

// Lets that component join the job and fill in `job`. If none can, throws an Error that explains why.
const Component& join(const tessera_services& services, tessera_pmi_job& job);

}  // namespace tessera::pmi
