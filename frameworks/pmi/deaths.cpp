#include "frameworks/pmi/deaths.hpp"

#include "core/parameters.hpp"
#include "frameworks/pmi/membership.hpp"

namespace tessera::pmi {
namespace {

const Param<bool> fault_tolerance{"mpi_ft_enable", false,
                                  "Let the job go on when ranks die, and report them as errors (ULFM)"};

}  // namespace

bool tolerates_faults() {
  return fault_tolerance || (connected() && member().memory.header().tolerates_faults != 0);
}

std::span<const int> dead_ranks() { return member().memory.deaths(); }

}  // namespace tessera::pmi
