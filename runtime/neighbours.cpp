#include "runtime/neighbours.hpp"

#include <unistd.h>

#include "runtime/failures.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

// Other launchers take no lock, and are mostly the ranks' parent.
int launcher_pid() {
  const pid_t holder = member().memory.lock_holder(TESSERA_LAUNCHER_LOCK);
  return holder > 0 ? holder : ::getppid();
}

}  // namespace

bool has_neighbours() { return connected() && host_ranks().size() > 1 && !tolerates_faults(); }

bool is_neighbour(tessera_process process) {
  return has_neighbours() && !TESSERA_IS_OF_OTHER_JOB(process) &&
         process != static_cast<tessera_process>(rank()) && job_services().doorbell(process) != nullptr;
}

bool open_to_neighbours() { return smsc::open(launcher_pid); }

// The cookie is a secret, so a witness shows only half of it.
std::uint64_t witness_value(std::uint32_t serial) {
  return (member().memory.header().cookie + serial) << 32 | static_cast<std::uint32_t>(rank() + 1);
}

smsc::Witness lasting_witness() {
  static const std::uint64_t word = witness_value(0);
  return {reinterpret_cast<std::uintptr_t>(&word), word};
}

bool reaches(smsc::Link& link, tessera_process neighbour, smsc::Witness witness) {
  if (link.has_passed_probe()) return true;
  if (!open_to_neighbours()) return false;
  tessera_rank_record& theirs = member().memory.records()[job_services().locality(neighbour)->local_rank];
  return link.works(atomic(theirs.pid).load(std::memory_order_relaxed), witness);
}

}  // namespace tessera::runtime
