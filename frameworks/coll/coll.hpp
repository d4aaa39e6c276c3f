// The coll framework's components, and the bcols that some of them build on.
#pragma once

#include <tessera/coll.h>

#include "core/framework.hpp"
#include "core/parameters.hpp"

namespace tessera::coll {

inline constexpr Framework coll_framework{"coll", TESSERA_COLL_VERSION};
inline constexpr Framework bcol_framework{"bcol", TESSERA_COLL_VERSION};

extern const Param<bool> reproducible;

// From the first instance to the last.
void open(const tessera_services& services);
void close();

}  // namespace tessera::coll
