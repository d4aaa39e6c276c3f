// The memory of launch.h, for a job whose launcher gives it none.
#pragma once

#include "core/shm/job_memory.hpp"
#include "frameworks/pmi/launcher.hpp"
#include "frameworks/pmi/process_mapping.hpp"

namespace tessera::runtime {

// Each host's leader makes it and hands it to its neighbours. All ranks call this, and the neighbours must
// add their masks to it next. Throws an Error if a rank cannot reach its leader.
JobMemory share_host_memory(pmi::Launcher& launcher, const pmi::NodeMap& hosts);

}  // namespace tessera::runtime
