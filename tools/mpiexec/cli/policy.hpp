// What the user asked for with --map-by, --rank-by, --bind-to and their relatives.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/os/topology.hpp"

namespace tessera::launcher {

// What Intel MPI's variables ask for.
struct Pinning {
  enum class Order {
    compact,    // Domains lie side by side.
    by_number,  // The same, in the kernel's order of CPUs.
    bunch,      // Each package has its share of them, side by side.
    spread,     // The same, as far apart as they can be.
    scatter,    // As for `spread`, with consecutive ranks in different packages.
  };

  static constexpr int equal_shares = 0;

  Level cell = Level::hwthread;  // Level::host binds nothing.
  int cells_per_domain = equal_shares;
  Order order = Order::bunch;
  bool one_thread_per_core = false;
  Cpus excluded{};
  std::vector<Cpus> listed_domains{};  // If there are any, the other fields do not count.

  bool operator==(const Pinning&) const = default;
};

constexpr auto last_enumerator(Pinning::Order) { return Pinning::Order::scatter; }

struct Policy {
  enum class Ranking { as_mapped, by_slot, fill, round_robin };
  enum class Spread { by_slot, span, by_host };

  // Across the hosts. The other fields apply within a host.
  Spread spread = Spread::by_slot;
  int ranks_per_host = 0;  // 0 if not given.
  bool may_oversubscribe = true;

  Level map_by = Level::host;
  int ranks_per_object = 0;          // ppr; 0 deals the ranks out to the objects in turn.
  std::optional<Level> unit{};       // What slots and PE count, if that is not cores.
  int cpus_per_rank = 0;             // PE; 0 if not given.
  int objects_per_group = 0;         // Hydra's count: ranks are dealt to groups of objects. 0 if not given.
  int threads_per_rank = 1;          // It counts only where nothing else is asked for.
  bool follows_cpu_numbers = false;  // CPUs are taken in the kernel's order, and not in hwloc's.

  Ranking ranking = Ranking::as_mapped;
  std::optional<Level> rank_by{};  // For round_robin; by default the mapped objects.

  std::optional<Level> bind_to{};       // Level::host is "none".
  std::vector<Cpus> listed_bindings{};  // Hydra's "user:", by rank.
  std::optional<Pinning> pinning{};     // It takes the place of mapping, ranking and binding.
  Cpus cpu_set{};

  bool operator==(const Policy&) const = default;
};

void parse_map_by(std::string_view value, Policy& policy);
void parse_rank_by(std::string_view value, Policy& policy);
void parse_bind_to(std::string_view value, Policy& policy);
// Both take lists such as "0-3,6". The second sorts the CPUs, and has each once.
Cpus parse_cpu_sequence(std::string_view list, std::string_view option);
Cpus parse_cpu_list(std::string_view list, std::string_view option);

}  // namespace tessera::launcher
