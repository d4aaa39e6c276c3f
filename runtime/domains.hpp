// The packages, NUMA nodes, last-level caches and cores of a host, found without loading hwloc.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/limits.hpp"

namespace tessera::runtime {

class Domains {
 public:
  enum Kind { package, numa_node, cache, core, kinds };
  // For each kind, the number of the domain that holds all of a process's CPUs, or -1.
  using Place = std::array<std::int16_t, kinds>;
  static constexpr Place nowhere{-1, -1, -1, -1};

  static Domains from_hwloc_xml(std::string_view xml);
  // Adds the domains that hold this CPU, as /sys shows them. `root` stands for "/", for tests.
  void add_around(int cpu, const std::string& root = "");

  bool empty() const { return domains_[package].empty() && domains_[core].empty(); }
  Place place_of(const Cpus& binding) const;

 private:
  void add(Kind kind, Cpus cpus);

  std::array<std::vector<Cpus>, kinds> domains_;
};

}  // namespace tessera::runtime
