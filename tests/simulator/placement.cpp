#include "tests/simulator/placement.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

#include "core/os/topology.hpp"

namespace tessera::simulator {
namespace {

// Where each of a host's cores is, in the order in which ranks get them.
std::vector<tessera_locality> cores_of(const char* description, Mapping mapping) {
  ::setenv("HWLOC_SYNTHETIC", description, 1);
  const Topology topology = Topology::discover({0});
  ::unsetenv("HWLOC_SYNTHETIC");
  if (topology.real) throw std::runtime_error{"hwloc does not understand the synthetic topology"};

  const std::vector<Topology> cores = topology.split(Level::core);
  const std::size_t packages = mapping == Mapping::round_robin ? topology.split(Level::package).size() : 1;
  std::vector<tessera_locality> localities;
  for (std::size_t turn = 0; turn < cores.size(); ++turn) {
    const Topology& core = cores[turn % packages * (cores.size() / packages) + turn / packages];
    localities.push_back(topology.locality(core.numbers()));
  }
  return localities;
}

}  // namespace

Placement Placement::on_one_host(int ranks, bool oversubscribed) {
  Placement placement{.localities = {}, .oversubscribed = oversubscribed};
  for (int rank = 0; rank < ranks; ++rank) placement.localities.push_back({0, rank, -1, -1, -1, -1});
  return placement;
}

Placement Placement::on_hosts(const char* topology, const std::vector<int>& ranks_per_host, Mapping mapping) {
  const std::vector<tessera_locality> cores = cores_of(topology, mapping);
  Placement placement;
  for (int host = 0; host < std::ssize(ranks_per_host); ++host) {
    for (int local_rank = 0; local_rank < ranks_per_host[host]; ++local_rank) {
      tessera_locality& locality = placement.localities.emplace_back(cores.at(local_rank));
      locality.host = host;
      locality.local_rank = local_rank;
    }
  }
  if (mapping == Mapping::round_robin)
    std::ranges::stable_sort(placement.localities, {}, &tessera_locality::local_rank);
  return placement;
}

}  // namespace tessera::simulator
