#include "core/os/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <tessera/foreign_library.hpp>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"

namespace tessera {
namespace {

// hwloc.h's inline functions cannot be used, since they would link to the library.
struct Hwloc {
  static_assert(HWLOC_API_VERSION >> 16 == 2, "the library's name is that of hwloc 2");
  const plugin::ForeignLibrary library{"libhwloc.so.15"};
  TESSERA_IMPORT(hwloc_get_obj_by_depth);
  TESSERA_IMPORT(hwloc_get_type_depth);
  TESSERA_IMPORT(hwloc_topology_destroy);
  TESSERA_IMPORT(hwloc_topology_init);
  TESSERA_IMPORT(hwloc_topology_is_thissystem);
  TESSERA_IMPORT(hwloc_topology_load);
  TESSERA_IMPORT(hwloc_topology_set_components);
  TESSERA_IMPORT(hwloc_topology_set_flags);
  TESSERA_IMPORT(hwloc_topology_set_xmlbuffer);
};

const Hwloc& hwloc() try {
  static const Hwloc loaded;
  return loaded;
} catch (const plugin::Declined& declined) {
  fail(MPI_ERR_OTHER, "finding a host's cores needs hwloc 2; install it (Debian: libhwloc15): {}",
       declined.reason);
}

using Tree = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)>;

// Only an environment variable keeps hwloc from loading its plugins. setenv could free the list that another
// thread's getenv is reading, so `environ` points for a moment to a longer copy, which is never freed. The
// user's own value takes precedence.
Tree initialise_without_plugins() {
  static char no_plugins[] = "HWLOC_PLUGINS_PATH=";
  static Immortal<std::vector<char*>> variables;
  const Hwloc& library = hwloc();
  variables->clear();
  for (char** variable = environ; variable && *variable; ++variable) variables->push_back(*variable);
  variables->insert(variables->end(), {no_plugins, nullptr});
  char** const original = std::exchange(environ, variables->data());
  hwloc_topology_t made = nullptr;
  const bool initialised = library.hwloc_topology_init(&made) == 0;
  environ = original;
  return {initialised ? made : nullptr, library.hwloc_topology_destroy};
}

// With its plugins and its x86 back end, which visits every CPU, hwloc would take longer than a small job.
Tree load_quickly(const std::string& xml) {
  Tree tree = initialise_without_plugins();
  if (!tree) return tree;
  hwloc().hwloc_topology_set_components(tree.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x00020800
  flags |=
      HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  hwloc().hwloc_topology_set_flags(tree.get(), flags);
  const int xml_bytes = static_cast<int>(xml.size()) + 1;
  if ((!xml.empty() && hwloc().hwloc_topology_set_xmlbuffer(tree.get(), xml.c_str(), xml_bytes) != 0) ||
      hwloc().hwloc_topology_load(tree.get()) != 0)
    tree.reset();
  return tree;
}

Cpu describe(hwloc_obj_t thread) {
  const auto index = [](hwloc_obj_t object) { return object ? static_cast<int>(object->logical_index) : -1; };
  const auto above = [&](hwloc_obj_type_t type) {
    hwloc_obj_t ancestor = thread;
    while (ancestor && ancestor->type != type) ancestor = ancestor->parent;
    return index(ancestor);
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

Topology Topology::discover(const Cpus& allowed, const std::string& xml) {
  const Tree tree = load_quickly(xml);
  if (!tree) return xml.empty() ? flat(allowed) : discover(allowed);

  Topology topology{.cpus = {}, .real = hwloc().hwloc_topology_is_thissystem(tree.get()) != 0};
  const int depth = hwloc().hwloc_get_type_depth(tree.get(), HWLOC_OBJ_PU);
  for (hwloc_obj_t thread = hwloc().hwloc_get_obj_by_depth(tree.get(), depth, 0); thread;
       thread = thread->next_cousin)
    if (!topology.real || std::ranges::binary_search(allowed, static_cast<int>(thread->os_index)))
      topology.cpus.push_back(describe(thread));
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
