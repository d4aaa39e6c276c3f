#pragma once

#include "frameworks/pmi/launcher.hpp"
#include "frameworks/pmi/process_mapping.hpp"

namespace tessera::pmi {

// Finds out which ranks share a host. All ranks call it. Throws an Error if the launcher fails.
NodeMap find_hosts(Launcher& launcher);

}  // namespace tessera::pmi
