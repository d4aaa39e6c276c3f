#include <bitset>

#include "core/base/error.hpp"
#include "core/mca/explain.hpp"
#include "core/os/files.hpp"
#include "core/os/topology.hpp"
#include "runtime/exchanges.hpp"
#include "runtime/host_segment.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

// The domains of tessera_locality. They are short, since each rank's pass through the launcher's store.
struct Place {
  std::int16_t package = -1;
  std::int16_t numa_node = -1;
  std::int16_t cache = -1;
  std::int16_t core = -1;
};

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

// Only the leader loads hwloc, and only if some rank is bound.
std::vector<Place> find_places(const std::vector<Mask>& masks) try {
  std::vector<Place> places(masks.size());
  Mask all;
  for (const Mask& mask : masks) all |= mask;
  if (all.none()) return places;
  const Topology topology = Topology::discover(cpus_in(all), launchers_topology());
  for (std::size_t local_rank = 0; local_rank < masks.size(); ++local_rank) {
    const tessera_locality where = topology.locality(cpus_in(masks[local_rank]));
    places[local_rank] = {static_cast<std::int16_t>(where.package),
                          static_cast<std::int16_t>(where.numa_node), static_cast<std::int16_t>(where.cache),
                          static_cast<std::int16_t>(where.core)};
  }
  return places;
} catch (const Error& error) {
  explain::note("pmi", fmt::format("the ranks count as not bound, since {}", error.what()));
  return std::vector<Place>(masks.size());
}

Place own_place() {
  const Mask mask = own_mask();
  std::vector<Mask> masks(host_ranks().size());
  allgather(nullptr, TESSERA_SCOPE_HOST, &mask, sizeof mask, masks.data());
  std::vector<Place> places =
      member().local_rank == 0 ? find_places(masks) : std::vector<Place>(masks.size());
  broadcast(nullptr, TESSERA_SCOPE_HOST, places.data(), places.size() * sizeof(Place));
  return places[member().local_rank];
}

}  // namespace

void exchange_localities() {
  const Place own = own_place();
  const void* places = nullptr;
  shared_allgather(nullptr, TESSERA_SCOPE_JOB, &own, sizeof own, &places);
  if (member().local_rank == 0) {
    for (int peer = 0; peer < size(); ++peer) {
      const Place& place = static_cast<const Place*>(places)[peer];
      // The leader stands in for a launcher here, and nobody reads these fields before the barrier.
      auto& locality = const_cast<tessera_locality&>(member().memory.entries()[peer].locality);
      locality.package = place.package;
      locality.numa_node = place.numa_node;
      locality.cache = place.cache;
      locality.core = place.core;
    }
  }
  host_barrier();
}

}  // namespace tessera::runtime
