#include "core/os/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace tessera {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// With its plugins and its x86 back end, which visits every CPU, hwloc would take longer than a small job.
Hwloc load_quickly() {
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const bool set_by_user = std::getenv(plugins) != nullptr;
  if (!set_by_user) ::setenv(plugins, "", 1);
  hwloc_topology_t made = nullptr;
  const bool initialised = hwloc_topology_init(&made) == 0;
  if (!set_by_user) ::unsetenv(plugins);

  Hwloc topology(initialised ? made : nullptr, hwloc_topology_destroy);
  if (!topology) return topology;
  hwloc_topology_set_components(made, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x00020800
  flags |=
      HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  hwloc_topology_set_flags(made, flags);
  if (hwloc_topology_load(made) != 0) topology.reset();
  return topology;
}

Cpu describe(hwloc_topology_t topology, hwloc_obj_t thread) {
  const auto index = [](hwloc_obj_t object) { return object ? static_cast<int>(object->logical_index) : -1; };
  const auto above = [&](hwloc_obj_type_t type) {
    return index(hwloc_get_ancestor_obj_by_type(topology, type, thread));
  };
  // Memory is not above a CPU in hwloc's tree, but beside one of its ancestors.
  hwloc_obj_t holder = thread;
  while (holder && !holder->memory_first_child) holder = holder->parent;
  const int numa = index(holder ? holder->memory_first_child : nullptr);
  const int core = above(HWLOC_OBJ_CORE);
  return {static_cast<int>(thread->os_index),
          {index(thread), core >= 0 ? core : index(thread), above(HWLOC_OBJ_L1CACHE),
           above(HWLOC_OBJ_L2CACHE), above(HWLOC_OBJ_L3CACHE), numa, above(HWLOC_OBJ_PACKAGE), 0}};
}

}  // namespace

Topology Topology::discover(const Cpus& allowed) {
  const Hwloc hwloc = load_quickly();
  if (!hwloc) return flat(allowed);

  Topology topology{.cpus = {}, .real = hwloc_topology_is_thissystem(hwloc.get()) != 0};
  for (hwloc_obj_t thread = nullptr;
       (thread = hwloc_get_next_obj_by_type(hwloc.get(), HWLOC_OBJ_PU, thread));)
    if (!topology.real ||
        std::binary_search(allowed.begin(), allowed.end(), static_cast<int>(thread->os_index)))
      topology.cpus.push_back(describe(hwloc.get(), thread));
  // Without /sys, hwloc may number the CPUs differently from the kernel.
  return topology.real && topology.cpus.size() != allowed.size() ? flat(allowed) : topology;
}

Topology Topology::flat(const Cpus& allowed) {
  Topology topology;
  for (const int number : allowed) topology.cpus.push_back({number, {number, number, -1, -1, -1, -1, -1, 0}});
  return topology;
}

bool Topology::is_described_by_environment() {
  return std::getenv("HWLOC_SYNTHETIC") || std::getenv("HWLOC_XMLFILE");
}

std::vector<Topology> Topology::split(Level level) const {
  const auto lacks_level = [&](const Cpu& cpu) { return cpu.object(level) < 0; };
  while (std::any_of(cpus.begin(), cpus.end(), lacks_level))
    level = static_cast<Level>(static_cast<int>(level) + 1);

  std::vector<Topology> parts;
  for (const Cpu& cpu : cpus) {
    if (parts.empty() || parts.back().cpus.back().object(level) != cpu.object(level))
      parts.push_back({{}, real});
    parts.back().cpus.push_back(cpu);
  }
  return parts;
}

Cpus Topology::numbers() const {
  Cpus numbers;
  for (const Cpu& cpu : cpus) numbers.push_back(cpu.number);
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

tessera_locality Topology::locality(const Cpus& binding) const {
  const auto only = [&](Level level) {
    int found = -1;
    for (const Cpu& cpu : cpus) {
      if (!std::binary_search(binding.begin(), binding.end(), cpu.number)) continue;
      if (found >= 0 && found != cpu.object(level)) return -1;
      found = cpu.object(level);
    }
    return found;
  };
  const Level last_cache = cpus.front().object(Level::l3cache) >= 0 ? Level::l3cache : Level::l2cache;
  return {0, 0, only(Level::package), only(Level::numa), only(last_cache), only(Level::core)};
}

}  // namespace tessera
