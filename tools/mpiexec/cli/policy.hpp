// What the user asked for with --map-by, --rank-by, --bind-to and their relatives.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/os/topology.hpp"

namespace tessera::launcher {

struct Policy {
  enum class Ranking { as_mapped, fill, round_robin };
  enum class Spread { by_slot, span, by_host };

  Spread spread = Spread::by_slot;  // Across the hosts. The other fields apply within a host.
  Level map_by = Level::host;
  int ranks_per_object = 0;  // ppr; 0 deals the ranks out to the objects in turn.
  int cpus_per_rank = 0;     // PE; 0 if not given.
  bool count_hwthreads = false;
  bool may_oversubscribe = true;

  Ranking ranking = Ranking::as_mapped;
  std::optional<Level> rank_by;  // For round_robin; by default the mapped objects.

  std::optional<Level> bind_to;       // Level::host is "none".
  std::vector<Cpus> listed_bindings;  // Hydra's "user:", by rank.
  Cpus cpu_set;

  bool operator==(const Policy&) const = default;
};

void parse_map_by(std::string_view value, Policy& policy);
void parse_rank_by(std::string_view value, Policy& policy);
void parse_bind_to(std::string_view value, Policy& policy);
Cpus parse_cpu_list(std::string_view list, std::string_view option);  // "0-3,6"

}  // namespace tessera::launcher
