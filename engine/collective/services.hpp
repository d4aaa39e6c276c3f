#pragma once

#include <tessera/coll.h>

namespace tessera {

const tessera_coll_services& coll_services();

}  // namespace tessera
