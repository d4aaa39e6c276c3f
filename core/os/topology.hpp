// The CPUs of a host, and what they share. mpiexec discovers this and tells the ranks their locality. Under
// other launchers, one rank of each host does.
#pragma once

#include <tessera/job.h>

#include <array>
#include <string>
#include <vector>

#include "core/os/limits.hpp"

namespace tessera {

enum class Level { hwthread, core, l1cache, l2cache, l3cache, numa, package, host };

struct Cpu {
  int number = 0;  // The kernel's.
  // For each level, hwloc's logical index of the object that holds this CPU; -1 if there is none.
  std::array<int, static_cast<int>(Level::host) + 1> objects{};

  int object(Level level) const { return objects[static_cast<int>(level)]; }
};

struct Topology {
  std::vector<Cpu> cpus;  // In hwloc's order, where neighbours share the most.
  bool real = true;       // False if it came from XML or HWLOC_SYNTHETIC: ranks are not really bound.

  // Loads hwloc, and throws an Error if it cannot. It reads `xml` if that is valid, and else the host itself,
  // of which it keeps only the `allowed` CPUs. One thread at a time may call it.
  static Topology discover(const Cpus& allowed, const std::string& xml = "");
  // Without discovery: each CPU is a core.
  static Topology flat(const Cpus& allowed);
  static bool is_described_by_environment();

  // The CPUs of each object at that level. Where the host has no such level, the next larger one is used.
  std::vector<Topology> split(Level level) const;
  Cpus numbers() const;

  // Of a process bound to those CPUs, with host and local rank 0. An empty list means that it is not bound.
  tessera_locality locality(const Cpus& binding) const;
};

}  // namespace tessera
