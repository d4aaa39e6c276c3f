#include "tools/mpiexec/placement/mapping.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "tools/mpiexec/base/text.hpp"
#include "tools/mpiexec/placement/objects.hpp"
#include "tools/mpiexec/placement/pinning.hpp"

namespace tessera::launcher {
namespace {

// The CPUs that a rank is mapped to. Binding then widens them to whole objects.
using Seat = std::vector<Cpu>;

// Ranks are mapped to cores, unless the policy names something else.
Level unit_of(const Policy& policy) {
  if (policy.unit && policy.cpus_per_rank > 0) return *policy.unit;
  const bool threads =
      policy.map_by == Level::hwthread || (policy.map_by == Level::host && policy.bind_to == Level::hwthread);
  return threads ? Level::hwthread : policy.unit.value_or(Level::core);
}

// Gives each rank `width` units, at even distances, so that the ranks fill all parts of the host alike.
std::vector<Seat> seat_evenly(const Topology& host, Level unit, int width, int ranks) {
  const std::vector<Topology> units = host.split(unit);
  std::vector<Seat> seats(ranks);
  for (std::size_t rank = 0; rank < seats.size(); ++rank)
    seats[rank] = joined(std::span{units}.subspan(rank * units.size() / ranks, width)).cpus;
  return seats;
}

// Hydra's "-map-by OBJECT:N". Groups wrap around the host until one ends where the host does. A group that is
// too small for a rank reaches into the next ones.
std::vector<Topology> groups_of(const Topology& host, const Policy& policy, Level unit, int width) {
  const std::vector<Topology> objects = host.split(policy.map_by);
  const std::size_t size = policy.objects_per_group;
  if (size > objects.size())
    refuse("-map-by asks for groups of {} objects, but this job may use only {}.", size, objects.size());
  std::vector<Topology> groups;
  for (std::size_t first = 0; groups.empty() || first % objects.size() != 0; first += size) {
    Topology& group = groups.emplace_back();
    for (std::size_t count = 0; count < size || (count < objects.size() && count_of(group, unit) < width);
         ++count)
      add_cpus(group, objects[(first + count) % objects.size()]);
  }
  return groups;
}

// What the ranks are dealt out to.
std::vector<Topology> objects_of(const Topology& host, const Policy& policy, Level unit, int width) {
  if (policy.objects_per_group > 0) return groups_of(host, policy, unit, width);
  // "--map-by core:PE=2" means consecutive pairs of cores, not two cores within one.
  return host.split(policy.map_by <= unit && width > 1 ? Level::host : policy.map_by);
}

std::vector<Seat> seat_ranks(const Topology& host, const Policy& policy, int ranks) {
  const Level unit = unit_of(policy);
  const std::size_t width = std::max(policy.cpus_per_rank, 1);

  std::vector<std::vector<Topology>> objects;
  for (const Topology& object : objects_of(host, policy, unit, static_cast<int>(width))) {
    objects.push_back(object.split(unit));
    if (objects.back().size() < width)
      refuse("each rank asks for {} {}, but only {} can be had together, on CPUs {}.", width,
             unit == Level::hwthread ? "hardware threads"
             : unit == Level::core   ? "cores"
                                     : "such objects",
             objects.back().size(), as_ranges(object.numbers()));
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
  if (policy.ranking == Policy::Ranking::as_mapped || policy.ranking == Policy::Ranking::by_slot) return;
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

std::vector<Cpus> bindings_of(const std::vector<Seat>& seats, const Topology& host, Level level) {
  std::vector<Cpus> objects;
  for (const Topology& object : host.split(level)) objects.push_back(object.numbers());
  std::vector<Cpus> bindings(seats.size());
  std::ranges::transform(seats, bindings.begin(), [&](const Seat& seat) { return widen(seat, objects); });
  return bindings;
}

// mpiexec cannot know where other jobs run, so by itself it binds only a job that takes most of the host.
std::vector<Cpus> bind_by_default(const Topology& host, const Policy& policy, int ranks) {
  const auto bind = [&](Level unit, int width, Level level) {
    std::vector<Seat> seats = seat_evenly(host, unit, width, ranks);
    order_ranks(seats, policy);
    return bindings_of(seats, host, level);
  };
  const auto takes_most = [&](long units, Level unit) {
    return ranks > 1 && units <= count_of(host, unit) && 2 * units > count_of(host, unit);
  };
  const int threads = policy.threads_per_rank;
  for (const Level unit : {unit_of(policy), Level::hwthread})
    if (threads > 1 && takes_most(long{ranks} * threads, unit)) return bind(unit, threads, unit);
  for (const Level unit : {unit_of(policy), Level::hwthread})
    if (ranks > 1 && ranks == count_of(host, unit)) return bind(unit, 1, unit);
  for (const Level unit : {unit_of(policy), Level::hwthread})
    if (takes_most(ranks, unit) && ranks >= count_of(host, Level::numa) && count_of(host, Level::numa) > 1)
      return bind(unit, 1, Level::numa);
  return std::vector<Cpus>(ranks);
}

// Makes ranks take the objects that they are bound to in turn, and not fill the first one core by core.
void use_all_objects(Policy& policy, Level bound) {
  if (policy.map_by == Level::host && bound > Level::core) {
    policy.map_by = bound;
    policy.ranks_per_object = 0;
    return;
  }
  // With ppr, Open MPI 5 does fill the first object that has several cores.
  const bool lies_within = bound < policy.map_by && bound != Level::core &&
                           (policy.ranks_per_object == 0 || bound == Level::hwthread);
  if (lies_within || policy.objects_per_group > 0) {
    policy.unit = bound;
    policy.cpus_per_rank = 1;
  }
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
  const Level unit = unit_of(policy);
  const bool stays_in_objects = policy.map_by > unit && policy.objects_per_group == 0;
  int ranks = 0;
  for (const Topology& object : host.split(stays_in_objects ? policy.map_by : Level::host))
    ranks += count_of(object, unit) / std::max(policy.cpus_per_rank, 1);
  return std::max(ranks, 1);
}

std::vector<Cpus> map_ranks(const Topology& host, const Policy& asked, int ranks) {
  if (asked.pinning) return pin_ranks(host, *asked.pinning, ranks);
  std::vector<Cpus> bindings(ranks);
  if (!asked.listed_bindings.empty()) {
    for (int rank = 0; rank < ranks; ++rank)
      bindings[rank] = asked.listed_bindings[rank % asked.listed_bindings.size()];
    return bindings;
  }

  if (!asked.bind_to && asked.cpus_per_rank == 0 && asked.map_by == Level::host)
    return bind_by_default(host, asked, ranks);

  Policy policy = asked;
  if (!asked.bind_to) policy.bind_to = asked.cpus_per_rank != 0 ? unit_of(asked) : asked.map_by;
  const Level level = policy.bind_to.value_or(Level::host);
  if (level == Level::host) return bindings;
  if (asked.cpus_per_rank == 0) use_all_objects(policy, level);
  Topology ordered = host;
  if (policy.follows_cpu_numbers) std::ranges::sort(ordered.cpus, {}, &Cpu::number);
  std::vector<Seat> seats = seat_ranks(ordered, policy, ranks);
  order_ranks(seats, policy);
  return bindings_of(seats, host, level);
}

Cpus cpus_of(const Topology& host, const Policy& policy, const RankCores& cores) {
  const std::vector<Topology> packages = host.split(Level::package);
  Topology chosen;
  for (const CoreRange& range : cores.ranges) {
    if (range.package >= std::ssize(packages))
      refuse("{}: there is no package {}; this job may use {}.", cores.origin, *range.package,
             packages.size());
    const std::vector<Topology> units =
        (range.package ? packages[*range.package] : host).split(policy.unit.value_or(Level::core));
    const int last = range.last.value_or(static_cast<int>(units.size()) - 1);
    if (last >= std::ssize(units))
      refuse("{}: there is no core {}; this job may use {} there, counted from 0.", cores.origin, last,
             units.size());
    for (int place = range.first; place <= last; ++place) add_cpus(chosen, units[place]);
  }
  Cpus cpus = chosen.numbers();
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  return cpus;
}

}  // namespace tessera::launcher
