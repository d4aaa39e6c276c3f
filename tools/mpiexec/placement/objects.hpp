// What both ways of binding, mapping and pinning, need to know of a host's objects.
#pragma once

#include <algorithm>
#include <span>

#include "core/os/topology.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

inline int count_of(const Topology& host, Level level) { return static_cast<int>(host.split(level).size()); }

inline void add_cpus(Topology& all, const Topology& object) {
  all.cpus.insert(all.cpus.end(), object.cpus.begin(), object.cpus.end());
}

inline Topology joined(std::span<const Topology> objects) {
  Topology all;
  for (const Topology& object : objects) add_cpus(all, object);
  return all;
}

// Refuses CPUs that the host lacks. `setting` is what asked for them.
inline void require_cpus(const Topology& host, const Cpus& wanted, std::string_view setting) {
  const Cpus available = host.numbers();
  if (!std::ranges::includes(available, wanted))
    refuse("{} asks for CPUs {}, but this job may use only {}.", setting, as_ranges(wanted),
           as_ranges(available));
}

}  // namespace tessera::launcher
