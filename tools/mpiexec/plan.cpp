#include "tools/mpiexec/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "tools/mpiexec/executable.hpp"
#include "tools/mpiexec/mapping.hpp"

namespace tessera::launcher {
namespace {

// A list of hosts narrows a hostfile. It has no slots if the user named no host.
Host allocation_of(const Options& options) {
  Hosts listed;
  for (const Program& program : options.programs)
    listed.insert(listed.end(), program.hosts.begin(), program.hosts.end());
  return merge_into_this_host(listed.empty() ? options.hostfile : listed);
}

// Discovery takes as long as starting several ranks, and matters only if ranks might be counted or bound by
// it.
bool needs_discovery(const Options& options, const Cpus& allowed) {
  constexpr int most_threads_per_core = 8;
  long ranks = 0;
  for (const Program& program : options.programs) {
    if (program.ranks == 0) return true;
    ranks += program.ranks;
  }
  // With two CPUs there is no placement to choose, and no hierarchy for collectives to use.
  const long cpus = std::ssize(allowed);
  const bool may_fill = cpus > 2 && ranks > 1 && ranks <= cpus && ranks * most_threads_per_core >= cpus;
  return may_fill || options.policy != Policy() || options.report_bindings ||
         Topology::is_described_by_environment();
}

int count_slots(const Policy& policy, const Host& allocation, const Topology& topology, int cpu_quota) {
  if (policy.ranks_per_object > 0) return ranks_that_fit(topology, policy);
  if (allocation.slots > 0) return allocation.slots;
  const int fitting = ranks_that_fit(topology, policy);
  const int paid_for = std::max(cpu_quota / std::max(policy.cpus_per_rank, 1), 1);
  return cpu_quota > 0 && topology.real ? std::min(fitting, paid_for) : fitting;
}

std::vector<int> appnums_by_rank(const Options& options, int slots) {
  std::vector<int> appnums;
  for (int appnum = 0; const Program& program : options.programs) {
    int ranks = program.ranks;
    if (ranks == 0)
      ranks = options.programs.size() == 1 ? slots : std::max(merge_into_this_host(program.hosts).slots, 1);
    if (appnums.size() + ranks > most_ranks) refuse("a job can have at most {} ranks.", most_ranks);
    appnums.insert(appnums.end(), ranks, appnum++);
  }
  return appnums;
}

std::string describe_binding(int rank, const Cpus& binding, const Topology& topology) {
  if (binding.empty())
    return fmt::format("mpiexec: rank {} is not bound; it may use CPUs {}\n", rank,
                       as_ranges(topology.numbers()));
  const tessera_locality locality = topology.locality(binding);
  std::string place;
  for (const auto& [name, index] :
       {std::pair{"package", locality.package}, {"NUMA node", locality.numa_node}, {"core", locality.core}})
    if (index >= 0) place += fmt::format("{}{} {}", place.empty() ? " (" : ", ", name, index);
  return fmt::format("mpiexec: rank {} is bound to CPU{} {}{}{}\n", rank, binding.size() > 1 ? "s" : "",
                     as_ranges(binding), place, place.empty() ? "" : ")");
}

void place_ranks(Plan& plan, const Options& options, const Topology& topology,
                 const std::vector<int>& appnums) {
  const int size = static_cast<int>(appnums.size());
  Policy policy = options.policy;
  // Under a quota the host's CPUs are shared with others, however many ranks there are.
  if (policy == Policy() && topology.real && plan.cpu_quota > 0 && plan.cpu_quota < size)
    policy.bind_to = Level::host;

  std::set<int> used;
  for (int rank = 0; const Cpus& binding : map_ranks(topology, policy, size)) {
    tessera_locality locality = topology.locality(binding);
    locality.local_rank = rank;
    plan.entries.push_back({locality, appnums[rank], 0});
    plan.masks.push_back(!topology.real ? Cpus() : binding.empty() ? policy.cpu_set : binding);
    used.insert(plan.masks.back().begin(), plan.masks.back().end());
    if (options.report_bindings) plan.bindings_report += describe_binding(rank, binding, topology);
    ++rank;
  }
  if (!used.empty()) plan.usable_cpus = static_cast<int>(used.size());
}

int timeout_of(const Options& options) {
  if (options.timeout_seconds) return *options.timeout_seconds;
  const char* variable = std::getenv("MPIEXEC_TIMEOUT");
  return variable && *variable ? parse_timeout(variable, "MPIEXEC_TIMEOUT") : 0;
}

}  // namespace

Plan make_plan(const Options& options) {
  const Host allocation = allocation_of(options);
  const Cpus allowed = allowed_cpus();
  const Topology topology =
      usable_part(needs_discovery(options, allowed) ? Topology::discover(allowed) : Topology::flat(allowed),
                  options.policy);

  Plan plan;
  plan.usable_cpus = static_cast<int>(allowed.size());
  plan.cpu_quota = cgroup_cpu_quota();
  plan.output = options.output;
  plan.input_rank = options.input_rank;
  plan.timeout_seconds = timeout_of(options);

  const int slots = count_slots(options.policy, allocation, topology, plan.cpu_quota);
  place_ranks(plan, options, topology, appnums_by_rank(options, slots));
  if (allocation.max_slots > 0 && plan.size() > allocation.max_slots)
    refuse("{}: max_slots allows {} ranks, but the job has {}.", allocation.origin, allocation.max_slots,
           plan.size());
  if (!options.policy.may_oversubscribe && plan.size() > slots)
    refuse("the job has {} ranks for {} slots, and was told not to oversubscribe.", plan.size(), slots);
  if (plan.input_rank >= plan.size())
    refuse("--stdin names rank {}, but the last rank is {}.", plan.input_rank, plan.size() - 1);

  const int room = allocation.slots > 0 ? allocation.slots : static_cast<int>(topology.cpus.size());
  plan.universe_size = options.universe_size > 0 ? options.universe_size : std::max(room, plan.size());

  const Words parameters = environment_entries(options.parameters);
  for (const Program& program : options.programs)
    plan.executables.push_back(prepare_executable(program, options.environment, parameters));
  return plan;
}

}  // namespace tessera::launcher
