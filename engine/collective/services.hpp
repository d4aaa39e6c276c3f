#pragma once

#include <tessera/bcol.h>
#include <tessera/coll.h>

#include "core/os/call_sites.hpp"

namespace tessera {

// Set by --check, which knows the site of each call and so spares `mark_call_site` the search of the stack.
inline constinit thread_local Site site_of_call = Site::unknown;

const tessera_coll_services& coll_services();
const tessera_bcol_services& bcol_services();

}  // namespace tessera
