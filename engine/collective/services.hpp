#pragma once

#include <tessera/bcol.h>
#include <tessera/coll.h>

namespace tessera {

const tessera_coll_services& coll_services();
const tessera_bcol_services& bcol_services();

}  // namespace tessera
