#include "tools/mpiexec/placement/mapping.hpp"

#include <algorithm>
#include <map>

#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {
namespace {

// The CPUs that a rank is mapped to. Binding then widens them to whole objects.
using Seat = std::vector<Cpu>;

// Ranks are mapped to cores, or to hardware threads if the policy names those.
Level unit_of(const Policy& policy) {
  const bool threads = policy.count_hwthreads || policy.map_by == Level::hwthread ||
                       (policy.map_by == Level::host && policy.bind_to == Level::hwthread);
  return threads ? Level::hwthread : Level::core;
}

int count_of(const Topology& host, Level level) { return static_cast<int>(host.split(level).size()); }

// Unless told otherwise, bind only a job that fills the host, since mpiexec cannot know where other jobs run.
Level binding_level(const Topology& host, const Policy& policy, int ranks) {
  if (policy.bind_to) return *policy.bind_to;
  if (policy.cpus_per_rank > 0) return unit_of(policy);
  if (policy.map_by != Level::host) return policy.map_by;
  if (ranks == 1) return Level::host;
  if (ranks == count_of(host, unit_of(policy))) return unit_of(policy);
  return ranks == std::ssize(host.cpus) ? Level::hwthread : Level::host;
}

std::vector<Seat> seat_ranks(const Topology& host, const Policy& policy, int ranks) {
  const Level unit = unit_of(policy);
  const std::size_t width = std::max(policy.cpus_per_rank, 1);
  // "--map-by core:PE=2" means consecutive pairs of cores, not two cores within one.
  const bool consecutive = policy.map_by <= unit && width > 1;

  std::vector<std::vector<Topology>> objects;
  for (const Topology& object : host.split(consecutive ? Level::host : policy.map_by)) {
    objects.push_back(object.split(unit));
    if (objects.back().size() < width)
      refuse("each rank asks for {} {}, but only {} can be had together, on CPUs {}.", width,
             unit == Level::core ? "cores" : "hardware threads", objects.back().size(),
             as_ranges(object.numbers()));
  }

  std::vector<Seat> seats(ranks);
  std::vector<std::size_t> taken(objects.size());
  for (int rank = 0; rank < ranks; ++rank) {
    const std::size_t chosen = rank / std::max(policy.ranks_per_object, 1) % objects.size();
    for (std::size_t count = 0; count < width; ++count) {
      const Topology& next = objects[chosen][taken[chosen]++ % objects[chosen].size()];
      seats[rank].insert(seats[rank].end(), next.cpus.begin(), next.cpus.end());
      if (policy.bind_to == Level::hwthread) seats[rank].resize(count + 1);
    }
  }
  return seats;
}

void order_ranks(std::vector<Seat>& seats, const Policy& policy) {
  if (policy.ranking == Policy::Ranking::as_mapped) return;
  const bool fill = policy.ranking == Policy::Ranking::fill;
  const Level level = fill ? policy.map_by : policy.rank_by.value_or(policy.map_by);

  std::map<int, int> seen_in_object;
  std::multimap<std::pair<int, int>, Seat> ordered;
  for (Seat& seat : seats) {
    const int object = seat.front().object(level);
    const int turn = seen_in_object[object]++;
    ordered.emplace(fill ? std::pair(object, turn) : std::pair(turn, object), std::move(seat));
  }
  seats.clear();
  for (auto& [order, seat] : ordered) seats.push_back(std::move(seat));
}

// The CPUs of every object that the seat touches.
Cpus widen(const Seat& seat, const std::vector<Cpus>& objects) {
  Cpus binding;
  for (const Cpus& object : objects) {
    const auto inside = [&](const Cpu& cpu) { return std::ranges::binary_search(object, cpu.number); };
    if (std::ranges::any_of(seat, inside)) binding.insert(binding.end(), object.begin(), object.end());
  }
  std::ranges::sort(binding);
  return binding;
}

void require_cpus(const Topology& host, const Cpus& wanted, std::string_view option) {
  const Cpus available = host.numbers();
  if (!std::includes(available.begin(), available.end(), wanted.begin(), wanted.end()))
    refuse("{} asks for CPUs {}, but this job may use only {}.", option, as_ranges(wanted),
           as_ranges(available));
}

}  // namespace

Topology usable_part(const Topology& host, const Policy& policy) {
  Topology part = host;
  if (!policy.cpu_set.empty()) {
    require_cpus(host, policy.cpu_set, "--cpu-set");
    std::erase_if(part.cpus,
                  [&](const Cpu& cpu) { return !std::ranges::binary_search(policy.cpu_set, cpu.number); });
  }
  for (const Cpus& binding : policy.listed_bindings) require_cpus(part, binding, "-bind-to user");
  return part;
}

int ranks_that_fit(const Topology& host, const Policy& policy) {
  if (policy.ranks_per_object > 0) return policy.ranks_per_object * count_of(host, policy.map_by);
  return std::max(count_of(host, unit_of(policy)) / std::max(policy.cpus_per_rank, 1), 1);
}

std::vector<Cpus> map_ranks(const Topology& host, const Policy& asked, int ranks) {
  std::vector<Cpus> bindings(ranks);
  if (!asked.listed_bindings.empty()) {
    for (int rank = 0; rank < ranks; ++rank)
      bindings[rank] = asked.listed_bindings[rank % asked.listed_bindings.size()];
    return bindings;
  }

  Policy policy = asked;
  policy.bind_to = binding_level(host, asked, ranks);
  if (policy.bind_to == Level::host) return bindings;
  std::vector<Seat> seats = seat_ranks(host, policy, ranks);
  order_ranks(seats, policy);

  std::vector<Cpus> objects;
  for (const Topology& object : host.split(*policy.bind_to)) objects.push_back(object.numbers());
  for (int rank = 0; rank < ranks; ++rank) bindings[rank] = widen(seats[rank], objects);
  return bindings;
}

}  // namespace tessera::launcher
