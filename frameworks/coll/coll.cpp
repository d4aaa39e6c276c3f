#include "frameworks/coll/coll.hpp"

#include <algorithm>

#include "frameworks/bcol/bcol.hpp"

namespace tessera::coll {

const Param<bool> reproducible{
    "coll_reproducible",
    false,
    "Make the bits of a reduction depend only on its inputs and the number of ranks, and "
    "not on placement, transport, message size or component",
    {.steering = true}};

void open(const tessera_services& services) {
  const std::vector<Component>& components = framework.open(services);
  if (std::any_of(components.begin(), components.end(), is_hierarchical)) bcol::framework.open(services);
}

void close() {
  framework.close();
  bcol::framework.close();
}

}  // namespace tessera::coll
