#include "tools/mpiexec/node/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/variables.hpp"
#include "core/os/files.hpp"
#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/base/text.hpp"
#include "tools/mpiexec/placement/gpus.hpp"
#include "tools/mpiexec/placement/mapping.hpp"

namespace tessera::launcher {
namespace {

// With two CPUs there is no placement to choose, and no hierarchy for collectives to use.
bool may_fill(long ranks, long cpus) {
  constexpr int most_threads_per_core = 8;
  return cpus > 2 && ranks > 1 && ranks <= cpus && ranks * most_threads_per_core >= cpus;
}

// A mistyped count would otherwise take all of the host's memory or process ids before any start failed.
void refuse_too_many_ranks(std::uint64_t ranks) {
  constexpr std::uint64_t worth_checking = 256;
  constexpr std::uint64_t bytes_per_rank = 1 << 20;  // A rank that has only called MPI_Init, kernel included.
  if (ranks <= worth_checking) return;
  if (const std::uint64_t most = available_memory() / bytes_per_rank; ranks > most)
    refuse("{} has memory for at most {} ranks, but would get {}. Ask for fewer, or name more hosts.",
           this_host_name(), most, ranks);
  for (const char* setting : {"pid_max", "threads-max"}) {
    const std::string text = read_file(fmt::format("/proc/sys/kernel/{}", setting)).value_or("");
    if (const auto most = to_integer<long>(plugin::trim(text)); most && std::cmp_greater_equal(ranks, *most))
      refuse("{} allows {} processes (kernel.{}), but would get {} ranks. Ask for fewer, or name more hosts.",
             this_host_name(), *most, setting, ranks);
  }
}

std::string describe_binding(const Cpus& binding, const Topology& topology) {
  if (binding.empty()) return fmt::format("is not bound; it may use CPUs {}", as_ranges(topology.numbers()));
  const tessera_locality locality = topology.locality(binding);
  std::string place;
  for (const auto& [name, index] :
       {std::pair{"package", locality.package}, {"NUMA node", locality.numa_node}, {"core", locality.core}})
    if (index >= 0) place += fmt::format("{}{} {}", place.empty() ? " (" : ", ", name, index);
  return fmt::format("is bound to CPU{} {}{}{}", binding.size() > 1 ? "s" : "", as_ranges(binding), place,
                     place.empty() ? "" : ")");
}

void place_ranks(Plan& plan, const Prepare& order, const Topology& topology) {
  const int size = static_cast<int>(order.ranks.size());
  Policy policy = order.policy;
  // Under a quota the host's CPUs are shared with others, however many ranks there are.
  if (policy == Policy{.threads_per_rank = policy.threads_per_rank} && topology.real && plan.cpu_quota > 0 &&
      plan.cpu_quota < long{size} * policy.threads_per_rank)
    policy.bind_to = Level::host;
  std::vector<Cpus> bindings = map_ranks(topology, policy, size);
  for (std::size_t rank = 0; rank < order.cores.size(); ++rank)
    if (!order.cores[rank].ranges.empty()) bindings.at(rank) = cpus_of(topology, policy, order.cores[rank]);

  std::set<int> used;
  for (const Cpus& binding : bindings) {
    const int local_rank = plan.size();
    Plan::Rank rank{order.ranks[local_rank], order.appnums.at(local_rank), topology.locality(binding),
                    !topology.real    ? Cpus()
                    : binding.empty() ? policy.cpu_set
                                      : binding,
                    order.report_bindings ? describe_binding(binding, topology) : ""};
    rank.locality.local_rank = local_rank;
    used.insert(rank.mask.begin(), rank.mask.end());
    plan.ranks.push_back(std::move(rank));
  }
  if (!used.empty()) plan.usable_cpus = static_cast<int>(used.size());
}

// The programs of a host choose from one list, which is that of the first.
void add_gpus(Plan& plan, int per_rank) {
  const auto visible =
      find_variable(plan.executables[plan.ranks.front().executable].environment, gpus_variable);
  const std::vector<Gpu> gpus = list_gpus(visible);
  if (std::ssize(gpus) < per_rank)
    refuse(
        "--gpus-per-proc asks for {}, but this job may use {} of NVIDIA's GPUs on {}{}. Ask for fewer, or "
        "get the job more.",
        per_rank, gpus.size(), this_host_name(),
        visible ? fmt::format(", where {} is \"{}\"", gpus_variable, *visible) : "");
  std::vector<Cpus> bindings(plan.ranks.size());
  std::ranges::transform(plan.ranks, bindings.begin(), &Plan::Rank::mask);
  const Words values = assign_gpus(gpus, bindings, per_rank);
  for (Plan::Rank& rank : plan.ranks) {
    rank.gpus = values[rank.locality.local_rank];
    if (!rank.binding.empty())
      rank.binding += fmt::format(", and has GPU{} {}", per_rank > 1 ? "s" : "", rank.gpus);
  }
  for (Executable& executable : plan.executables) {
    unset_variable(executable.environment, gpus_variable);
    // Without a list the numbers are Tessera's, and CUDA would otherwise put the fastest GPU first.
    if (!visible) set_variable(executable.environment, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
  }
}

// With nobody to type commands, gdb runs the program and shows all that it can of a crash.
void add_debuggers(Plan& plan, const Prepare& order) {
  const int programs = static_cast<int>(order.programs.size());
  plan.input_is_for_debuggers = order.debugging.is_interactive;
  for (Plan::Rank& rank : plan.ranks) {
    if (!order.debugging.includes(rank.rank)) continue;
    plan.executables.resize(2 * order.programs.size());
    Program program = order.programs.at(rank.executable);
    program.command.front() = plan.executables[rank.executable].path;
    Words gdb{"gdb", "--quiet", "--return-child-result", "--args"};
    const Words commands =
        order.debugging.is_interactive
            ? Words{"--eval-command=start"}
            : Words{"--batch", "--eval-command=run", "--eval-command=thread apply all backtrace full"};
    gdb.insert(gdb.end() - 1, commands.begin(), commands.end());
    program.command.insert(program.command.begin(), gdb.begin(), gdb.end());
    rank.executable += programs;
    rank.has_debugger = true;
    if (plan.executables[rank.executable].path.empty())
      plan.executables[rank.executable] = prepare_executable(program, order.environment, order.parameters);
  }
}

}  // namespace

// Discovering the topology takes as long as starting several ranks, so it is done only if ranks may be
// counted or bound by it.
Topology Planner::topology_for(const Policy& policy, bool discover) {
  if (!discovered_ && (discover || policy != Policy() || Topology::is_described_by_environment()))
    discovered_ = Topology::discover(allowed_);
  return usable_part(discovered_ ? *discovered_ : Topology::flat(allowed_), policy);
}

SlotCount Planner::measure(const SlotQuery& query) {
  const Policy& policy = query.policy;
  const Topology topology = topology_for(policy, query.count_cores);
  int ranks = ranks_that_fit(topology, policy);
  if (policy.ranks_per_object == 0 && cpu_quota_ > 0 && topology.real)
    ranks = std::min(ranks, std::max(cpu_quota_ / std::max(policy.cpus_per_rank, 1), 1));
  return {query.job, ranks, static_cast<int>(topology.cpus.size())};
}

Plan Planner::plan(const Prepare& order) {
  refuse_too_many_ranks(order.ranks.size());
  Plan plan;
  plan.job = order.job;
  plan.usable_cpus = static_cast<int>(allowed_.size());
  plan.cpu_quota = cpu_quota_;
  const bool discover = order.report_bindings || !order.cores.empty() ||
                        may_fill(std::ssize(order.ranks), std::ssize(allowed_));
  place_ranks(plan, order, topology_for(order.policy, discover));

  plan.executables.resize(order.programs.size());
  for (const int appnum : std::set(order.appnums.begin(), order.appnums.end()))
    plan.executables.at(appnum) =
        prepare_executable(order.programs.at(appnum), order.environment, order.parameters);
  add_debuggers(plan, order);
  if (order.gpus_per_rank > 0 && !plan.ranks.empty()) add_gpus(plan, order.gpus_per_rank);
  return plan;
}

}  // namespace tessera::launcher
