#include "tools/mpiexec/placement/pinning.hpp"

#include <algorithm>
#include <span>

#include "tools/mpiexec/base/text.hpp"
#include "tools/mpiexec/placement/objects.hpp"

namespace tessera::launcher {
namespace {

using Order = Pinning::Order;

// A host, package or NUMA node, and how many domains are to be cut from it.
struct Region {
  Topology topology;
  int domains;
};

Topology cpus_for_domains(const Topology& host, const Pinning& pinning) {
  Topology kept{{}, host.real};
  for (Topology& core : host.split(Level::core)) {
    std::erase_if(core.cpus,
                  [&](const Cpu& cpu) { return std::ranges::binary_search(pinning.excluded, cpu.number); });
    if (pinning.one_thread_per_core && !core.cpus.empty()) core.cpus.resize(1);
    add_cpus(kept, core);
  }
  if (kept.cpus.empty())
    refuse("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST leaves none of the CPUs {}.", as_ranges(host.numbers()));
  if (pinning.order == Order::by_number) std::ranges::sort(kept.cpus, {}, &Cpu::number);
  return kept;
}

// Shares the domains out among the region's objects. The region stays whole if an object would lack room for
// its share, if a cell would be cut, or if equal shares would leave an object idle.
std::vector<Region> divide(const Region& whole, Level level, const Pinning& pinning) {
  const std::vector<Topology> objects = whole.topology.split(level);
  const int count = static_cast<int>(objects.size());
  if (pinning.cells_per_domain == Pinning::equal_shares && whole.domains < count) return {whole};

  std::vector<Region> parts;
  int all_cells = 0;
  for (int index = 0; const Topology& object : objects) {
    const int domains = whole.domains / count + (index++ < whole.domains % count ? 1 : 0);
    const int cells = count_of(object, pinning.cell);
    if (cells < domains * std::max(pinning.cells_per_domain, 1)) return {whole};
    all_cells += cells;
    if (domains > 0) parts.push_back({object, domains});
  }
  return all_cells == count_of(whole.topology, pinning.cell) ? parts : std::vector{whole};
}

// Shares are whole cores where there are enough, and differ by at most one.
std::vector<Topology> equal_shares(const Region& region, const Pinning& pinning, bool larger_first) {
  const std::vector<Topology> cells = region.topology.split(pinning.cell);
  std::vector<Topology> units = region.topology.split(std::max(pinning.cell, Level::core));
  const long cells_per_share = std::ssize(units) / region.domains * (std::ssize(cells) / std::ssize(units));
  if (cells_per_share < std::max(pinning.cells_per_domain, 1)) units = cells;

  const int larger = static_cast<int>(units.size() % region.domains);
  std::vector<Topology> shares;
  std::span<const Topology> rest = units;
  for (int index = 0; index < region.domains; ++index) {
    const bool is_larger = larger_first ? index < larger : index >= region.domains - larger;
    const std::size_t size = units.size() / region.domains + (is_larger ? 1 : 0);
    shares.push_back(joined(rest.first(size)));
    rest = rest.subspan(size);
  }
  return shares;
}

// The domain with that index, if they are cut side by side. One that is too large gets what there is.
Cpus domain_in(const Topology& region, const Pinning& pinning, std::size_t index) {
  const std::vector<Topology> cells = region.split(pinning.cell);
  const std::size_t size = std::min<std::size_t>(pinning.cells_per_domain, cells.size());
  return joined(std::span{cells}.subspan(index * size, size)).numbers();
}

void cut(const Region& region, const Pinning& pinning, std::vector<Cpus>& domains) {
  const bool keeps_distance = pinning.order == Order::spread || pinning.order == Order::scatter;
  if (pinning.cells_per_domain == Pinning::equal_shares) {
    for (const Topology& share : equal_shares(region, pinning, !keeps_distance))
      domains.push_back(share.numbers());
  } else if (keeps_distance) {
    for (const Topology& share : equal_shares(region, pinning, false))
      domains.push_back(domain_in(share, pinning, 0));
  } else {
    for (int index = 0; index < region.domains; ++index)
      domains.push_back(domain_in(region.topology, pinning, index));
  }
}

// In the order "bunch", Intel MPI divides by NUMA nodes only where the result is even, or nearly so.
bool heeds_numa_nodes(const Region& host, const Pinning& pinning) {
  const int nodes = count_of(host.topology, Level::numa);
  return pinning.order != Order::bunch || host.domains % nodes == 0 ||
         (pinning.cells_per_domain == Pinning::equal_shares && host.domains > 2 * nodes);
}

std::vector<Cpus> domains_of(const Region& host, const Pinning& pinning) {
  std::vector<Cpus> domains;
  if (pinning.order == Order::compact || pinning.order == Order::by_number) {
    cut(host, pinning, domains);
    return domains;
  }

  std::vector<std::vector<Cpus>> by_package;
  const Level level = heeds_numa_nodes(host, pinning) ? Level::numa : Level::package;
  for (const Region& package : divide(host, Level::package, pinning)) {
    by_package.emplace_back();
    for (const Region& part : divide(package, level, pinning)) cut(part, pinning, by_package.back());
  }
  if (pinning.order == Order::scatter) {
    for (std::size_t turn = 0; turn < by_package.front().size(); ++turn)
      for (const std::vector<Cpus>& package : by_package)
        if (turn < package.size()) domains.push_back(package[turn]);
  } else {
    for (const std::vector<Cpus>& package : by_package)
      domains.insert(domains.end(), package.begin(), package.end());
  }
  return domains;
}

int domains_for(const Topology& host, const Pinning& pinning, int ranks) {
  const int cells = count_of(host, pinning.cell);
  if (pinning.cells_per_domain != Pinning::equal_shares)
    return std::clamp(cells / pinning.cells_per_domain, 1, ranks);
  return ranks <= cells ? ranks : count_of(host, Level::core);
}

}  // namespace

std::vector<Cpus> pin_ranks(const Topology& host, const Pinning& pinning, int ranks) {
  std::vector<Cpus> bindings(ranks);
  if (pinning.cell == Level::host && pinning.excluded.empty() && !pinning.one_thread_per_core)
    return bindings;

  std::vector<Cpus> domains = pinning.listed_domains;
  for (const Cpus& domain : domains)
    require_cpus(host, domain, "I_MPI_PIN_PROCESSOR_LIST or I_MPI_PIN_DOMAIN");
  if (domains.empty()) {
    const Topology usable = cpus_for_domains(host, pinning);
    domains = domains_of({usable, domains_for(usable, pinning, ranks)}, pinning);
  }
  for (int rank = 0; rank < ranks; ++rank) bindings[rank] = domains[rank % domains.size()];
  return bindings;
}

}  // namespace tessera::launcher
