// The coll framework's components.
#pragma once

#include <tessera/coll.h>

#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"

namespace tessera::coll {

inline constexpr Framework framework{"coll", TESSERA_COLL_VERSION};

extern const Param<bool> reproducible;

inline bool is_hierarchical(const Component& component) {
  return (component.interface<tessera_coll>().flags & TESSERA_COLL_HIERARCHICAL) != 0;
}

// The components are open from the first instance to the last. The bcols open and close with the coll
// components that use them.
void open(const tessera_services& services);
void close();

}  // namespace tessera::coll
