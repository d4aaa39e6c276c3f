// Where simulated ranks run.
#pragma once

#include <tessera/job.h>

#include <vector>

namespace tessera::simulator {

enum class Mapping {
  by_core,     // Ranks fill one host after another, and its cores in order.
  round_robin  // Ranks are dealt out to the hosts in turn, and on each to its packages.
};

struct Placement {
  std::vector<tessera_locality> localities;  // By rank.
  bool oversubscribed = false;
  bool shared_memory = true;  // Whether it connects the ranks of a host.

  // Unbound ranks.
  static Placement on_one_host(int ranks, bool oversubscribed = false);
  // Each rank is bound to a core. `topology` describes a host as HWLOC_SYNTHETIC does.
  static Placement on_hosts(const char* topology, const std::vector<int>& ranks_per_host, Mapping mapping);

  int size() const { return static_cast<int>(localities.size()); }
  int host(int rank) const { return localities[rank].host; }
};

}  // namespace tessera::simulator
