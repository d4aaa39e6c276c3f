// Reads Slurm's allocation from the environment, and starts each daemon as a job step.
#include <algorithm>
#include <cstdlib>
#include <tessera/plm.hpp>

#include "node_list.hpp"

namespace tessera::slurm {
namespace {

using namespace plugin;

std::string_view value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

// With a slot for each task, and the names as Slurm spells them. Empty outside an allocation.
std::vector<GrantedHost> granted_hosts() {
  constexpr const char* list_variable = "SLURM_JOB_NODELIST";
  std::vector<GrantedHost> hosts;
  for (std::string& name : expand_node_list(value_of(list_variable), list_variable))
    hosts.push_back({std::move(name), 1, list_variable});
  if (hosts.empty()) return hosts;

  // Inside a job step, the first of these describes only that step's hosts.
  for (const char* variable : {"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"}) {
    const std::vector<int> counts = expand_counts(value_of(variable), variable);
    if (counts.size() != hosts.size()) continue;
    for (std::size_t index = 0; index < hosts.size(); ++index) hosts[index].slots = counts[index];
    break;
  }
  return hosts;
}

class Slurm {
 public:
  std::vector<GrantedHost> read_allocation() const { return granted_; }

  // A job step for each host, so that each daemon has standard streams of its own, and needs no port.
  DaemonCommand make_command(const tessera_plm_host& host, const Words& daemon) const {
    const auto granted = std::ranges::find(granted_, lower_case(host.name),
                                           [](const GrantedHost& known) { return lower_case(known.name); });
    if (granted == granted_.end()) {
      const std::string cause =
          std::string(host.origin) + ": \"" + host.name +
          "\" is not in a Slurm allocation of this job. To reach it anyway, add \"-launcher ssh\".";
      if (granted_.empty()) return {.why_declined = cause};
      throw std::invalid_argument(cause);
    }

    // These would have srun write into the channel, or confine the daemon to the share of a single task.
    Words words{"env"};
    for (const char* name : {"SLURM_LABELIO", "SLURM_STDOUTMODE", "SLURM_STDERRMODE", "SLURM_CPUS_PER_TASK",
                             "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_GPUS_PER_TASK",
                             "SLURM_EXACT", "SLURM_DISTRIBUTION", "SLURM_HOSTFILE"})
      words.insert(words.end(), {"-u", name});
    words.insert(words.end(),
                 {"srun", "--nodelist=" + granted->name, "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
                  "--overlap", "--mpi=none", "--cpu-bind=none", "--export=ALL", "--input=all", "--unbuffered",
                  "--chdir=/", "--job-name=tessera"});
    words.insert(words.end(), daemon.begin(), daemon.end());
    return {.words = std::move(words)};
  }

 private:
  std::vector<GrantedHost> granted_ = granted_hosts();
};

constexpr tessera_plm table = plm_table<Slurm>();

}  // namespace
}  // namespace tessera::slurm

TESSERA_COMPONENT(.framework = "plm", .interface_version = TESSERA_PLM_VERSION, .name = "slurm",
                  .description = "Reads Slurm's allocation, and starts daemons through srun", .priority = 75,
                  .interface = &tessera::slurm::table, .needed_when = "environment:SLURM_JOB_NODELIST")
