#include "frameworks/coll/coll.hpp"

namespace tessera::coll {

const Param<bool> reproducible{
    "coll_reproducible",
    false,
    "Make the bits of a reduction depend only on its inputs and the number of ranks, and "
    "not on placement, transport, message size or component",
    {.steering = true}};

void open(const tessera_services& services) { coll_framework.open(services); }

void close() {
  coll_framework.close();
  bcol_framework.close();
}

}  // namespace tessera::coll
