#include "runtime/localities.hpp"

#include <bitset>

#include "core/os/files.hpp"
#include "frameworks/pmi/exchanges.hpp"
#include "runtime/domains.hpp"
#include "runtime/host_segment.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

using Place = Domains::Place;

// Empty for a rank that is not bound.
using Mask = std::bitset<TESSERA_LAUNCH_CPU_WORDS * 64>;

Mask own_mask() {
  Mask mask;
  const Cpus cpus = allowed_cpus();
  if (std::ssize(cpus) >= ::sysconf(_SC_NPROCESSORS_ONLN)) return mask;
  for (const int cpu : cpus) mask.set(cpu % mask.size());
  return mask;
}

Cpus cpus_in(const Mask& mask) {
  Cpus cpus;
  for (std::size_t cpu = 0; cpu < mask.size(); ++cpu)
    if (mask[cpu]) cpus.push_back(static_cast<int>(cpu));
  return cpus;
}

std::string launchers_topology() {
  if (std::optional<std::string> xml = launcher().attribute(TESSERA_PMI_TOPOLOGY)) return std::move(*xml);
  const std::optional<std::string> path = launcher().attribute(TESSERA_PMI_TOPOLOGY_FILE);
  return path ? read_file(*path).value_or("") : "";
}

// Only the leader looks at the hardware, and only if some rank is bound.
std::vector<Place> find_places(const std::vector<Mask>& masks) {
  std::vector<Place> places(masks.size(), Domains::nowhere);
  std::optional<Domains> domains;
  bool from_launcher = false;
  for (std::size_t local_rank = 0; local_rank < masks.size(); ++local_rank) {
    if (masks[local_rank].none()) continue;
    if (!domains) {
      domains = Domains::from_hwloc_xml(launchers_topology());
      from_launcher = !domains->empty();
    }
    const Cpus binding = cpus_in(masks[local_rank]);
    if (!from_launcher) domains->add_around(binding.front());
    places[local_rank] = domains->place_of(binding);
  }
  return places;
}

Place own_place() {
  const Mask mask = own_mask();
  std::vector<Mask> masks(host_ranks().size());
  allgather(TESSERA_SCOPE_HOST, &mask, sizeof mask, masks.data());
  std::vector<Place> places =
      member().local_rank == 0 ? find_places(masks) : std::vector<Place>(masks.size());
  broadcast(TESSERA_SCOPE_HOST, places.data(), places.size() * sizeof(Place));
  return places[member().local_rank];
}

}  // namespace

void exchange_localities() {
  const Place own = own_place();
  const void* places = nullptr;
  shared_allgather(TESSERA_SCOPE_JOB, &own, sizeof own, &places);
  if (member().local_rank == 0) {
    for (int peer = 0; peer < size(); ++peer) {
      const Place& place = static_cast<const Place*>(places)[peer];
      // The leader stands in for a launcher here, and nobody reads these fields before the barrier.
      auto& locality = const_cast<tessera_locality&>(member().memory.entries()[peer].locality);
      locality.package = place[Domains::package];
      locality.numa_node = place[Domains::numa_node];
      locality.cache = place[Domains::cache];
      locality.core = place[Domains::core];
    }
  }
  host_barrier();
}

}  // namespace tessera::runtime
